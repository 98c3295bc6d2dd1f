"""The designs that can be made: the grid, its rules, and exact counting on it."""
