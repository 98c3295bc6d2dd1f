"""Counts the ways to complete a design, and builds designs along them, with no list of all."""
