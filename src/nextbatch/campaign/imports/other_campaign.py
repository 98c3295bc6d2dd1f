"""Another campaign's file as a table to tell: a copy of this campaign, or earlier work."""

from collections.abc import Collection
from contextlib import suppress
from os import PathLike, fspath
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from nextbatch.campaign.store.file import SIGNATURE
from nextbatch.campaign.store.ledger import Ledger
from nextbatch.campaign.store.state import State
from nextbatch.campaign.tables import experiments_table
from nextbatch.errors import InputError
from nextbatch.files import read_bytes
from nextbatch.limits import MAX_FILE_BYTES
from nextbatch.sheets import Upload, table_bytes


def is_campaign_file(source: Any) -> bool:
    if isinstance(source, str | PathLike) and Path(source).is_file():
        with suppress(OSError), Path(source).open("rb") as file:
            return file.read(len(SIGNATURE)) == SIGNATURE
    return isinstance(source, Upload) and source.content.startswith(SIGNATURE)


def as_table(source: Any, ours: State, given: Collection[str]) -> Upload:
    """The experiments of a campaign file as they were told, without the columns that are `given` anew."""
    name, content = (
        source if isinstance(source, Upload) else (fspath(source), read_bytes(source, MAX_FILE_BYTES))
    )
    other = _state_of(name, content)
    if other.prefix != ours.prefix and not given:
        studies = [key for key, setting in ours.spec.settings.items() if isinstance(setting.fixed, str)]
        first = "" if studies else 'Add Source = { fixed = "lab" } to the spec\'s settings. '
        raise InputError(
            f"{name}: this is another campaign, not a copy of this one. {first}Say which study its rows are "
            f"from, as in --set {next(iter(studies), 'Source')}=earlier (in Python, set={{...}})."
        )
    table = experiments_table(other.spec, other.experiments.values(), as_told=True)
    columns = [column for column in table.columns if column not in given]
    if other.prefix != ours.prefix:  # What it has under way, or has set aside, is not ours.
        table.rows = [row for row in table.rows if row["status"] in ("done", "failed")]
    return Upload(name, table_bytes(".csv", other.spec, columns, table.rows, other.units))


def _state_of(name: str, content: bytes) -> State:
    """Opening an older file migrates it, so a copy is opened."""
    with TemporaryDirectory() as folder:
        path = Path(folder, "campaign")
        path.write_bytes(content)
        try:
            ledger = Ledger(path)
            try:
                return ledger.state()
            finally:
                ledger.file.close()
        except InputError as error:
            raise InputError(str(error).replace(str(path), name)) from None
