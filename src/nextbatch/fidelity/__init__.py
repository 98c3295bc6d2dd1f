"""Which test to buy next, where a cheap one foretells the costly one."""
