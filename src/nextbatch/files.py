"""Gets the bytes and the text of a user's file."""

import codecs
from os import PathLike
from pathlib import Path

from nextbatch.errors import InputError
from nextbatch.limits import check_bytes

WESTERN = "Windows-1252"
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF8: "utf-8-sig",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}


def read_bytes(path: str | PathLike[str], limit: int) -> bytes:
    try:
        with Path(path).open("rb") as file:
            content = file.read(limit + 1)
    except FileNotFoundError:
        raise InputError(f"{path}: there is no such file.") from None
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: cannot be read: {getattr(error, 'strerror', error)}.") from None
    check_bytes(str(path), len(content), limit)
    return content


def encoding_of(content: bytes, stated: str | None = None) -> str:
    """What a byte-order mark says, else what the user says, else UTF-8 if it is that, else Windows-1252."""
    if marked := [name for mark, name in _BYTE_ORDER_MARKS.items() if content.startswith(mark)]:
        return marked[0]
    try:
        content.decode()
    except UnicodeDecodeError:
        return stated or WESTERN
    return stated or "utf-8"


def decode(content: bytes, name: str, encoding: str | None = None) -> str:
    encoding = encoding_of(content, encoding)
    try:
        text = content.decode(encoding)
    except UnicodeError:
        text = None
    except (LookupError, ValueError):
        raise InputError(f"'{encoding}' is not an encoding. Try one such as cp1251, cp932 or gbk.") from None
    if text is None or "\x00" in text[:20]:
        raise InputError(
            f"{name}: this is neither text in {encoding} nor a workbook (.xlsx, .xls, .ods). "
            "Save it as UTF-8, or name a table's encoding with --encoding."
        )
    return text
