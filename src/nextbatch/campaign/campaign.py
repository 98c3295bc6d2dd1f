"""The Campaign: what Python, the commands and the page all drive."""

import logging
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from nextbatch.campaign import asking, editing, own_designs, pictures, spec_change
from nextbatch.campaign.imports import telling
from nextbatch.campaign.imports.blank_rows import Blank, open_candidates
from nextbatch.campaign.imports.changed_rows import Changed
from nextbatch.campaign.log import log
from nextbatch.campaign.predicting import CampaignModel
from nextbatch.campaign.receipt import Receipt
from nextbatch.campaign.status import Status, refresh_review, status_of
from nextbatch.campaign.store.ledger import Ledger
from nextbatch.campaign.store.state import State
from nextbatch.campaign.tables import Table, batch_table, experiments_table
from nextbatch.data.history import Prior
from nextbatch.errors import InputError, did_you_mean
from nextbatch.sheets import Source
from nextbatch.space.weighing import Weighing
from nextbatch.spec.file import SpecSource
from nextbatch.spec.schema import Spec

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

logger = logging.getLogger("nextbatch")

Ids = str | Iterable[str]
Priors = Mapping[str, Prior] | None


class Campaign:
    """A spec and its experiments, in a file or in memory. Threads and processes may share one.

    Each method that changes it is one transaction: all of it is kept, or none.
    """

    def __init__(self, ledger: Ledger) -> None:
        self.ledger = ledger

    @classmethod
    def create(
        cls, spec: SpecSource, path: str | PathLike[str] | None = None, *, priors: Priors = None
    ) -> Self:
        """A new campaign from a dict or a TOML file. With no path, it lives in memory.

        `priors` has your own rough model of any target: a function from a DataFrame of designs to a number
        for each. A file cannot hold them, so give them to `open` too.
        """
        usable = spec_change.usable_spec(spec)
        _check_priors(usable, priors)
        return cls(Ledger(None if path is None else Path(path), usable, priors))

    @classmethod
    def open(cls, path: str | PathLike[str], *, priors: Priors = None) -> Self:
        campaign = cls(Ledger(Path(path), priors=_by_name("priors", priors)))
        _check_priors(campaign.spec, priors)  # A damaged row also shows now, and not at some later call.
        return campaign

    def close(self) -> None:
        self.ledger.file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def path(self) -> Path | None:
        return self.ledger.file.path

    @property
    def spec(self) -> Spec:
        return self.state().spec

    def state(self) -> State:
        """The spec, experiments, history and memory as they stand. Read it, and change nothing in it."""
        return self.ledger.state()

    def tell(
        self,
        table: Source,
        *,
        sheet: str | None = None,
        where: Mapping[str, Any] | None = None,
        changed: Changed = None,
        blank: Blank | None = None,
        encoding: str | None = None,
        set: Mapping[str, Any] | None = None,
        lenient: bool = False,
        dry_run: bool = False,
        key: str | None = None,
    ) -> Receipt:
        """Take in a DataFrame, a list of dicts, a file or an Upload, and say what was done with each row.

        The file may be another campaign's. `blank` says what new rows with no result are, `encoding` names
        a text file's code page, and `set` gives values to variables that have no column. If `lenient`, words
        in a recipe's number leave it unknown, where they would stop the import.
        A call that repeats an earlier one's `key` has no effect, and gets the earlier answer.
        """
        where, given = _by_name("where", where) or None, _by_name("set", set) or None
        options = telling.Options(sheet, where, changed, blank, encoding, given, lenient)
        return telling.tell(self.ledger, table, options, dry_run=dry_run, key=key)

    def ask(self, n: int | None = None, **options: Any) -> "pd.DataFrame":
        """The next `n` designs, which become pending. It takes the options of `propose`."""
        return _logged(self.propose(n, **options).frame())

    def propose(
        self,
        n: int | None = None,
        *,
        effort: float | None = None,
        budget: float | None = None,
        fix: Mapping[str, Any] | None = None,
        same: Ids | None = None,
        repeat: Ids | None = None,
        candidates: Source | None = None,
        mass: float | None = None,
        plate: int | str | None = None,
        boldness: str | None = None,
        explained: bool = True,
        dry_run: bool = False,
        key: str | None = None,
        progress: asking.Progress | None = None,
    ) -> Table:
        """As `ask`, but gives a Table: plain rows and notes, which can be written as a sheet to fill in.

        `fix` pins variables and `same` gives them one shared value. The recipes of the ids in `repeat` count
        among the `n`. `mass` adds the grams to weigh out, and `plate` a well. Without `explained` there are
        no predictions or reasons, which may save a fit. Where targets have efforts, `n` counts tests, and
        `effort` is the batch's total. With neither, `n` is 8. No test takes the campaign past a `budget`.
        """
        if mass is not None:
            Weighing(self.spec, mass)  # What cannot be weighed is refused before anything is pending.
        pool = open_candidates(self.state()) if candidates is None else telling.rereadable(candidates)
        question = asking.Question(
            n,
            _by_name("fix", fix),
            _listed(same),
            _listed(repeat),
            pool,
            explained,
            plate=plate,
            boldness=boldness,
            effort=effort,
            budget=budget,
        )
        batch = asking.ask(self.ledger, question, dry_run=dry_run, key=key, progress=progress)
        return batch if mass is None else batch.weighed(mass)

    def add(self, recipes: Source) -> Receipt:
        """Make your own recipes pending, each as a new design, even one that has been made before."""
        return own_designs.add(self.ledger, telling.rereadable(recipes))

    def at(self, revision: int) -> AbstractContextManager[None]:
        """In `with campaign.at(revision):`, a change raises Overtaken if any other has come since then."""
        return self.ledger.at(revision)

    def pending(self) -> Table:
        """The designs that await results, with what was predicted and said of them when proposed."""
        state = self.state()
        waiting = (row for row in state.experiments.values() if row.is_awaited and row.proposal)
        return batch_table(state.spec, waiting)

    def experiments(self) -> "pd.DataFrame":
        """Every experiment: id, status, variables, targets, and such further columns as are in use."""
        return self.table().frame()

    def table(self, *, as_told: bool = False) -> Table:
        """The experiments as plain rows. As told, cells such as `345 ± 14` and `>50` are text."""
        state = self.state()
        return experiments_table(state.spec, state.experiments.values(), as_told=as_told)

    def model(self) -> CampaignModel:
        """The model of the results as they stand now. It is fitted once, until the campaign changes."""
        return CampaignModel(self.state())

    def predict(self, table: Source) -> "pd.DataFrame":
        """For each row, its variables, `<target>_pred` and `<target>_sd` (of a new measurement)."""
        return _logged(self.model().predict(table))

    def predictions(self, table: Source) -> Table:
        return self.model().predictions(table)

    def score(self, table: Source) -> "pd.Series":
        """How much each row is worth trying: the log acquisition, of which higher is better."""
        return self.model().score(table)

    def plot(self, name: str, *targets: str) -> "Figure":
        """Draws a picture of the report, such as "front". `targets` choose among several of its kind."""
        return pictures.named(self.state(), self.review, name, targets).figure()

    def status(
        self, *, refresh: bool = True, worth: Mapping[str, Any] | None = None, batch: int | None = None
    ) -> Status:
        """Counts, the best so far and the model's review. Without `refresh`, no model is fitted."""
        if refresh or worth is not None or batch is not None:
            self.review(worth=worth, batch=batch)
        return status_of(self.ledger)

    def review(
        self, *, worth: Mapping[str, Any] | None = None, batch: int | None = None, force: bool = False
    ) -> dict[str, Any]:
        """What the model makes of the results. It is stored, and worked out again only when stale.

        `worth` is the least gain that counts, by target, and `batch` the size of the next batch. Both last
        until they are given again.
        """
        return refresh_review(self.ledger, worth, batch, force)

    def correct(self, id: str, values: Mapping[str, Any], *, note: str | None = None) -> Receipt:
        """Set variables or results, by name. None erases a result. The old values stay in the log."""
        return editing.edit(self.ledger, "correct", [id], editing.correct(_by_name("values", values)), note)

    def confirm(self, ids: Ids, *, note: str | None = None) -> Receipt:
        """Say that these experiments' results are right, so that none is taken for a typing error."""
        return editing.confirm(self.ledger, _listed(ids), note)

    def fail(self, ids: Ids, *, note: str | None = None) -> Receipt:
        """Record that a recipe could not be made or measured, so that proposals avoid its like."""
        return editing.edit(self.ledger, "fail", _listed(ids), editing.fail, note)

    def cancel(self, ids: Ids, *, note: str | None = None) -> Receipt:
        """Record that a pending design will not be made."""
        return editing.edit(self.ledger, "cancel", _listed(ids), editing.cancel, note)

    def exclude(self, ids: Ids, *, note: str | None = None) -> Receipt:
        """Keep an experiment on record, but out of the model."""
        return editing.edit(self.ledger, "exclude", _listed(ids), editing.exclude, note)

    def include(self, ids: Ids, *, note: str | None = None) -> Receipt:
        """Bring back an experiment that was excluded or cancelled, or take back its failure."""
        return editing.edit(self.ledger, "include", _listed(ids), editing.include, note)

    def undo(self, event: int | None = None) -> Receipt:
        """Take back the latest import, or the import or edit with this number in the log."""
        return editing.undo(self.ledger, event)

    def change_spec(
        self,
        spec: SpecSource,
        *,
        earlier: Mapping[str, Any] | None = None,
        renamed: Mapping[str, str] | None = None,
    ) -> Receipt:
        """Go on under another spec.

        `earlier` says, or corrects, what a setting was in the experiments from before it was added. `renamed`
        maps old names to new ones, so that their values follow.
        """
        return spec_change.change_spec(
            self.ledger, spec, _by_name("earlier", earlier), _by_name("renamed", renamed)
        )

    def log(self, id: str | None = None) -> list[dict[str, Any]]:
        """Every event with what it added and changed, or the events of one experiment."""
        return log(self.ledger, id)

    def __repr__(self) -> str:
        return f"<Campaign {self.path or 'in memory'}: {self.status(refresh=False).summary}>"

    def _repr_html_(self) -> str:
        return self.status(refresh=False)._repr_html_()


def _logged(frame: "pd.DataFrame") -> "pd.DataFrame":
    for note in frame.attrs.get("notes", ()):
        logger.warning(note)
    return frame


def _check_priors(spec: Spec, priors: Priors) -> None:
    for name, function in _by_name("priors", priors).items():
        if name not in spec.measured:
            raise InputError(
                f"priors: '{name}' is not a measured target.{did_you_mean(str(name), spec.measured)}"
            )
        if not callable(function):
            raise InputError(f"priors: that of {name} must be a function, not {function!r:.80}.")


def _by_name(what: str, values: Any) -> dict[str, Any]:
    if values is not None and not hasattr(values, "keys"):
        raise InputError(f"{what} is a dict of names and values, not {values!r:.80}.")
    return {} if values is None else dict(values)


def _listed(names: Ids | None) -> list[str]:
    if names is None:
        return []
    return (
        [str(name) for name in names]
        if isinstance(names, Iterable) and not isinstance(names, str)
        else [str(names)]
    )
