"""How one row of a sheet completes or corrects one experiment."""

from dataclasses import replace

from nextbatch.campaign.store.experiment import INEXACT, Experiment, cells_of, noise_of, same_value
from nextbatch.sheets.files.grids import IN_MEMORY
from nextbatch.sheets.records import Record
from nextbatch.spec.schema import Spec, Value


def merged(spec: Spec, experiment: Experiment, record: Record, ignore: set[str]) -> Experiment:
    """The experiment with the row's cells in it, but for those to ignore. A blank never erases."""
    design, results = dict(experiment.design), dict(experiment.results)
    noise, unread = dict(experiment.noise), dict(experiment.unread)

    for name, value in record.design.items():
        if name not in ignore and not same_value(design.get(name), value):
            design[name] = value
            unread.pop(name, None)
    for name, result in record.results.items():
        if name in ignore:
            continue
        if not same_value(results.get(name), result):
            results[name] = result
            noise.pop(name, None)
            unread.pop(name, None)
    for name, deviation in record.noise.items():
        if (
            name in results
            and ignore.isdisjoint((name, f"{name} ±"))
            and not same_value(noise.get(name), deviation)
        ):
            noise[name] = deviation
    for name, cell in record.unread.items():
        # "NaN" or "#DIV/0!" says no more than a blank does.
        is_outcome = name in spec.measured and cell.kind in (*INEXACT, "failed")
        if name not in ignore and (is_outcome or name not in cells_of(experiment)):
            # An inexact cell makes an experiment done, which an amount such as `<1` must not.
            unread[name] = (
                cell._replace(kind="text") if cell.kind in INEXACT and name in spec.variables else cell
            )
            results.pop(name, None)
            noise.pop(name, None)

    measured = {name for name in results if results[name] != experiment.results.get(name)}
    marks = {name for name, cell in experiment.unread.items() if cell.kind == "failed"}
    new_marks = {name for name, cell in record.unread.items() if cell.kind == "failed"}
    failed = experiment.failed
    if (record.failed or record.status == "failed") and not (new_marks or {"status"}) <= ignore:
        failed = True
    elif failed and (measured & marks if marks else measured):
        failed = False
        unread = {name: cell for name, cell in unread.items() if cell.kind != "failed"}

    planned = experiment.planned or (experiment.design if experiment.proposal else None)
    new = replace(
        experiment,
        design=design,
        planned=None if planned == design else planned,
        results=results,
        noise=noise,
        unread=unread,
        failed=failed,
        note=experiment.note if "note" in ignore else with_note(experiment.note, record.note),
    )
    told = None if "status" in ignore else record.status
    if told == "cancelled" and new.is_follow_up:
        new = new.with_follow_up(cancelled=True)
    return replace(new, status=_status(experiment, new, told, bool(measured)))


def with_note(old: str | None, new: str | None) -> str | None:
    """Both notes, unless one already holds the other."""
    if not old or not new:
        return old or new
    return new if old in new else old if new in old else f"{old}; {new}"


def _status(old: Experiment, new: Experiment, told: str | None, measured: bool) -> str:
    has_news = measured or new.own_status != old.own_status
    if "excluded" in (told, old.status):
        return "excluded"
    # A result for a cancelled experiment shows that it was made after all.
    if old.status == "cancelled" and not has_news:
        return "cancelled"
    return "cancelled" if told == "cancelled" and new.own_status == "pending" else new.own_status


def outdated_cells(experiment: Experiment, record: Record, source: str | None) -> dict[str, Value]:
    """The row's cells that hold a value which has since been corrected from somewhere else.

    A sheet that is told again must not bring back a typing error, nor a planned amount over the weighed one.
    """

    def said(row: Experiment | Record) -> dict[str, Value]:
        about = {"note": row.note, "status": row.status}
        return {name: text for name, text in about.items() if text} | cells_of(row) | noise_of(row)

    told = said(record)
    if record.status in ("pending", "done"):  # These follow from the cells, and change nothing.
        del told["status"]
    now = said(experiment)
    outdated = {}
    for name, value in told.items():
        if name not in now or same_value(now[name], value):
            continue
        # Tables in memory all have one name, so the batch with its plan would pass for the weighed one.
        is_plan = source == IN_MEMORY and same_value((experiment.planned or {}).get(name), value)
        for version in experiment.versions():
            if version.previous and same_value(said(version.previous).get(name), value):
                if (version.event.source != source or is_plan) and version.event.kind != "undo":
                    outdated[name] = value
                break
    return outdated
