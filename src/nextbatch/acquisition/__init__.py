"""Scores of how much a design is worth trying."""
