"""How an uploaded table is to be read, at the start or later."""

from typing import Any

from nextbatch.errors import InputError
from nextbatch.sheets import Upload
from nextbatch.web.bench import Bench
from nextbatch.web.pages.forms import Fields

READING = ("upload", "sheet", "column", "value", "encoding")  # The fields that a form carries along.
# What Excel saves as CSV in each language of Windows.
ENCODINGS = {
    "": "Western European, or UTF-8",
    "cp1250": "Central European",
    "cp1251": "Cyrillic",
    "cp1253": "Greek",
    "cp1254": "Turkish",
    "cp1255": "Hebrew",
    "cp1256": "Arabic",
    "cp1257": "Baltic",
    "cp874": "Thai",
    "cp932": "Japanese",
    "gbk": "Chinese, simplified",
    "cp950": "Chinese, traditional",
    "cp949": "Korean",
    "mac_roman": "Old Macintosh",
}


def uploaded(bench: Bench, form: Fields) -> Upload:
    if not (table := bench.uploads.get(form["upload"])):
        raise InputError("The server no longer holds that file. Upload it again.")
    return table


def how_to_read(form: Fields) -> dict[str, Any]:
    return {
        "sheet": form["sheet"] or None,
        "where": {form["column"]: form["value"]} if form["column"] else {},
        "encoding": form["encoding"] or None,
    }
