"""What a change to the campaign did."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any


@dataclass(repr=False)
class Receipt:
    source: str
    added: list[dict[str, Any]] = field(default_factory=list)  # id, row, status
    changed: list[dict[str, Any]] = field(default_factory=list)  # id, row, cells: [{name, old, new}]
    skipped: list[dict[str, Any]] = field(default_factory=list)  # id, row, why
    removed: list[str] = field(default_factory=list)  # The ids that an undo took out.
    notes: list[str] = field(default_factory=list)
    blank_in_doubt: list[int] = field(default_factory=list)  # Rows with no result, and no sign of why.
    event: int | None = None  # What `undo` takes. None if nothing was written.

    def as_dict(self) -> dict[str, Any]:
        return dict(vars(self))

    @property
    def summary(self) -> str:
        def detailed(entries: list[dict[str, Any]], key: str) -> str:
            counts = Counter(entry[key] for entry in entries)
            detail = ", ".join(
                f"{count} {word}" if len(counts) > 1 else word for word, count in counts.items()
            )
            return f"{len(entries)} ({detail})" if entries else "0"

        removed = f", removed {len(self.removed)}" if self.removed else ""
        return (
            f"Added {detailed(self.added, 'status')}, changed {len(self.changed)}, "
            f"skipped {detailed(self.skipped, 'why')}{removed}."
        )

    def __repr__(self) -> str:
        return "\n".join([self.summary, *self.notes])
