"""Matplotlib figures from plain arrays, for the page, the report and the studies."""
