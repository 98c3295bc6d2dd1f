"""Gets the bytes and the text of a user's file."""

from os import PathLike
from pathlib import Path

from nextbatch.errors import InputError
from nextbatch.limits import check_bytes

# What Excel and Notepad save. Among all known encodings, a lone "°" is too easily taken for another letter.
ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1251", "cp932", "cp949", "gb18030"),
)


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


def decode(content: bytes, name: str) -> str:
    import chardet

    encoding = chardet.detect(content, max_bytes=len(content) + 1, include_encodings=ENCODINGS)["encoding"]
    if encoding is None:
        raise InputError(f"{name}: this is not a text file, nor a workbook (.xlsx, .xls, .ods).")
    return content.decode(encoding, errors="replace")
