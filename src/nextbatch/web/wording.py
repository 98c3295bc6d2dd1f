"""Puts messages into the page's own words.

The layers below word theirs for the commands and the spec's file. Here a known remedy becomes the page's, a
key becomes the label of its box, and any sentence that still names an option or shows TOML is left out.
"""

import re

from nextbatch.errors import InputError
from nextbatch.web.editor.boxes import BOXES

_KEYS = {
    key: f"“{box.label.lower()}”" for boxes in BOXES.values() for key, box in boxes.items() if "_" in key
}

# In order. A pattern ends at the end of its sentence, unless it says otherwise.
_REMEDIES = {
    r"If such rows are under way, say --blank.*": "Say below what such rows are.",
    r"If they are under way, say --blank pending\.": "If they are under way, say so below.",
    r"(Choose (one|another) with|See) --sheet[^.]*\.": "You can choose the sheet under “How to read it”.",
    r"If [^.]*--encoding[^.]*\.|Save it as UTF-8, or [^.]*--encoding\.": "If its letters look wrong, choose "
    "its language under “How to read it”.",
    r"To use only such rows, filter: --where.*": "You can use only such rows, under “How to read it”.",
    r"Tell it again with `--changed.*": "",
    r",? as in --set \S+ \(in Python, set=\{\.\.\.\}\)": ", under “Whose results are these?”",
    r"`run` passes over such a design; `cancel` it\.": "You can cancel such a design under Batch.",
    r"`tell` some first\.": "Enter or upload some first.",
    r"To bring one back, use `correct`\.": "To bring one back, open its experiment and correct it.",
    r"First undo event [\d, ]+( and \d+ more)?, or": "First undo the later changes in its history, or",
    r"Undid event \d+: .*": "That change has been undone.",
    r"Event \d+ (has|is)": r"That change \1",
    r"Changed the spec's .*": "The setup has been saved.",
    r'add off_total = .*? to \[mixtures\..*\]\.|set off_total = "keep"': "choose under Setup what becomes "
    "of a row that misses the total.",
    r'add column = "(.*)" to the spec': r"give “\1” under Setup, as the heading in your tables",
    r"write (.*) = \[0, 0\]\.": r"give \1 a highest amount of 0.",
    r"with \[0, 0\]": "with a highest amount of 0",
    r"Under \[properties\], give .*molar_mass.*\}\.": "Give it a molar_mass or a formula under Setup.",
    r"under \[properties\]: .*?\{ (\w+) = \.\.\. \}": r"under Setup, as the property \1",
    r"under \[(properties|prices)\]": "under Setup, as a property",
    r"under \[computed\]": "under Setup, as a computed quantity",
    r"Under \[targets\], give it": "List it as a result, and give it",
    r"is also in \[.*?\]": "is used twice",
    r"give that target measured = true": "set that result's source to “Measured”",
    r"(add|Give it a skip, such as) skip = 0": "give it 0 as the number that means “left out”",
    r"skip_with needs a skip: .*": "give it a number that means “left out” too, such as 0.",
    r"give skip_with or when, not both": "it may apply only under a condition, or be left out with another "
    "setting, but not both",
    r"(?:: |, such as )\{ [^{}]*\}": "",
    r"(?m)^(\s+)(.+) = \[(\S+), (\S+)\]$": r"\1\2 from \3 to \4",
    r'Set its unit to "at%" or "wt%"': "Set its unit to at% or wt%",
    r"\bmass is the grams of one sample, a number above 0": "The grams of a sample are a number above 0",
    r"\bmass: |\bstock\.(?=\S)": "",
    r"If the table has no header, list .*": "If the table has no header, add a row of headings to it.",
    r"--mass gives grams again": "Batch can show grams again",
    r"Add Source = .*? settings\. ": "",
    r"its `when` asks": "its condition asks",
    r"such as sites = 3 for": "such as 3 for",
    r"\bn, the number of designs,": "The number of designs",
    r"^table, row \d+(, column '([^']*)'(: )|: )": r"\2\3",  # What was typed is told as a table.
    r"Give n instead": "Give a number instead",
    r"Raise n\.": "Ask for more designs.",
    r"\bPareto search\b": "search for trade-offs",
}
_REMEDY_PATTERNS = [(re.compile(pattern), words) for pattern, words in _REMEDIES.items()]
_USERS = r"(?<!\w)'[^'\n]*'(?!\w)"  # What the user wrote stays as it is.
_WORDS = re.compile(rf"{_USERS}|`(?!nextbatch)([\w …]+)`|\b({'|'.join(_KEYS)}|spec)\b")
FOREIGN = re.compile(
    r"(?<![\w-])--[a-z]|`|in Python|\[[a-z]+(\.\w+)?\]|\w = [\[{\"]|idempotency", re.IGNORECASE
)


class AboutText(InputError):
    """A fault in the spec's text, which only the text's own terms can describe."""


def reworded(message: object) -> str:
    text = str(message)
    if isinstance(message, AboutText):
        return text
    for pattern, words in _REMEDY_PATTERNS:
        text = pattern.sub(words, text)
    lines = text.split("\n")
    # A faulty expression is shown as it was typed, with a line of marks below it.
    quoted = {place + shift for place, line in enumerate(lines) if "^" in line[-1:] for shift in (-1, 0)}
    return "\n".join(line if place in quoted else _own(line) for place, line in enumerate(lines)).strip()


def _own(line: str) -> str:
    def word(found: re.Match[str]) -> str:
        name = found[1] or found[2]
        quoted = f"“{name}”" if name and " " in name else name
        return {"spec": "setup", **_KEYS}.get(name, quoted) if name else found[0]

    sentences = re.split(r"(?<=[.?]) (?=[A-Z`]|--)", _WORDS.sub(word, line))
    # The first sentence says the cause, and stays in any case.
    return " ".join(
        sentences[:1] + [each for each in sentences[1:] if not FOREIGN.search(re.sub(_USERS, "", each))]
    )
