"""The closed loop, with a function, a command or a cluster as the lab."""
