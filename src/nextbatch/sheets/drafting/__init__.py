"""A first spec from a table: `survey` reads its columns, `mixtures` and `roles` judge them."""

from nextbatch.sheets.drafting.text import Draft, draft

__all__ = ["Draft", "draft"]
