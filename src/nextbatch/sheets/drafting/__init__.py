"""A first spec from a table.

survey       finds the table, and makes a `profile` of each column
roles        gives each column a role, by asking in turn:
               bookkeeping          is it a name, a counter or a deviation?
               mixtures, formulas   is it part of a mixture? `totals` searches for the sums
               properties           does a label fix it?
               clues, levels, zones was it chosen, or measured?
               computed, relations  does it follow from other columns?
ranges       the values to propose; `steps` finds those that are skipped
assembly     puts the spec together from its `sections`; `text` writes it as commented TOML
"""

from nextbatch.sheets.drafting.assembly import Draft, DraftedColumn, draft
from nextbatch.sheets.drafting.profile import ROLES, Role

__all__ = ["ROLES", "Draft", "DraftedColumn", "Role", "draft"]
