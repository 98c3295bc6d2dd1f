"""Scores of how much a design is worth trying: small terms, which `acquisition` adds as logarithms."""
