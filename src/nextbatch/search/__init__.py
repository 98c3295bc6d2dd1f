"""Local search on the grid, for the design that a score likes best."""
