"""A first spec from a table: `survey` reads the columns, `mixtures` and `roles` judge them, `text` words it."""

from nextbatch.sheets.drafting.text import Draft, draft

__all__ = ["Draft", "draft"]
