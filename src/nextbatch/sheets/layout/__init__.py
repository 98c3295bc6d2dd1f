"""From a grid of cells to a table: its header, its rows, and whose each column is."""
