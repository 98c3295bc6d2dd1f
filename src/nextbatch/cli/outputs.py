"""Where a table goes: the terminal, JSON or a file, and never over results that have not been told."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from nextbatch.cli.terminal import note, print_json
from nextbatch.digits import counted
from nextbatch.errors import InputError

if TYPE_CHECKING:
    from nextbatch.campaign import Campaign, Table


@dataclass
class Destination:
    file: str | None
    as_json: bool
    force: bool

    def check(self, campaign: "Campaign", *inputs: Path | None) -> None:
        """Call before any design becomes pending."""
        path = self.check_path(campaign.path, *inputs)
        if path and not self.force and path.stat().st_size and (loss := _loss(campaign, path)):
            raise InputError(f"{path}: not overwritten, as {loss}. Choose another name, or use --force.")

    def check_path(self, *inputs: Path | None) -> Path | None:
        """The part of `check` that needs no campaign. Returns the file that would be written over, if any."""
        from nextbatch.sheets import check_output

        if self.file == "-" and self.as_json:
            raise InputError("`-o -` and `--json` both write to standard output. Choose one.")
        if self.file is None or self.file == "-":
            return None
        path = Path(self.file)
        check_output(path)
        if not path.exists():
            return None
        if any(other and other.exists() and path.samefile(other) for other in inputs):
            raise InputError(f"{path}: this command reads that file, so it will not write over it.")
        return path

    def deliver(self, table: "Table", json_rows: object = None) -> bool:
        """Returns whether standard output is still free for a reader."""
        note(*table.notes)
        if self.file:
            table.write(self.file)
            if self.file != "-":
                note(f"Wrote {counted(len(table.rows), 'row')} to {self.file}.")
        if self.as_json:
            print_json(json_rows or table.rows)
        return not self.as_json and self.file != "-"


def _loss(campaign: "Campaign", path: Path) -> str | None:
    """What would be lost with this file."""
    from nextbatch.campaign.imports.intake import Intake
    from nextbatch.campaign.imports.telling import read

    state = campaign.state()
    try:
        reading = read(state, path)
        ours = [record for record in reading.records if state.is_ours(record.id or "")]
        others = [record for record in reading.records if not state.is_ours(record.id or "")]
        reading.records = ours
        changed = Intake(state, reading, None).receipt.changed
    except InputError:
        return "it does not read as a sheet of this campaign"
    if changed:
        return f"row {changed[0]['row']} holds something that has not been told"
    if filled := [record for record in others if record.results or record.unread or record.note]:
        return f"row {filled[0].row} holds a result or a note of your own"
    if reading.unused:
        return f"its column {reading.unused[0]} holds something that the campaign does not keep"
    if reading.source != str(path):
        return "it has further sheets"
    return None
