"""A campaign in words, tables and pictures: the report, and the pieces that the page shares with it."""
