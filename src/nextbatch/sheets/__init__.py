"""Tables in and out: from a researcher's file to clean records, and back."""

from nextbatch.sheets.drafting import ROLES, Draft, DraftedColumn, Role, draft
from nextbatch.sheets.reader import read_records
from nextbatch.sheets.records import Reading, Record, Source, Unread, Upload
from nextbatch.sheets.values.bounds import Bounds, bounds_of
from nextbatch.sheets.writer import check_output, headers_of, table_bytes, write_table

__all__ = [
    "ROLES",
    "Bounds",
    "Draft",
    "DraftedColumn",
    "Reading",
    "Record",
    "Role",
    "Source",
    "Unread",
    "Upload",
    "bounds_of",
    "check_output",
    "draft",
    "headers_of",
    "read_records",
    "table_bytes",
    "write_table",
]
