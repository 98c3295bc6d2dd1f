"""The choice between a cheap test and a costly one."""
