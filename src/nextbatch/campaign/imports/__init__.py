"""Telling: matches a table's rows with stored experiments, and merges them."""
