"""From a table's cells to numbers and labels, in the spec's units."""
