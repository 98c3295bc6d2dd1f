"""The closed loop for a Python function."""

from collections.abc import Callable, Mapping
from concurrent.futures import Executor, Future
from contextlib import nullcontext
from os import PathLike
from pathlib import Path
from typing import Any

from nextbatch.campaign.asking import Progress
from nextbatch.campaign.campaign import Campaign, Priors
from nextbatch.campaign.loop.cluster import executor_of
from nextbatch.campaign.loop.runner import Loop, at_once
from nextbatch.campaign.spec_tables import read_spec
from nextbatch.errors import InputError
from nextbatch.spec.file import SpecSource, spec_dict

USUAL_BUDGET = 200  # Experiments, or costly tests.


def optimize(
    function: Callable[[Any], float | Mapping[str, Any] | str],
    spec: SpecSource,
    budget: float | None = None,
    batch: int = 1,
    path: str | PathLike[str] | None = None,
    executor: Executor | None = None,
    *,
    progress: Progress | None = None,
    priors: Priors = None,
) -> Campaign:
    """Optimise a function of a dict of variables, until the campaign has `budget` experiments.

    The function returns a number, a dict of targets, or "failed". The budget defaults to the spec's, or 200.
    With a `path` that exists, the campaign there goes on. With an `executor`, or a Dask client, `batch`
    evaluations run at a time and none waits for another. `priors` are those of `Campaign.create`.

    Where targets have efforts, the budget counts effort. The dict then also names the test to `measure`, and
    a number answers that target.
    """
    if not callable(function):
        raise InputError(f"The first argument is the function to optimise, not {type(function).__name__}.")
    campaign = _resumed(spec, Path(path), priors) if path and Path(path).is_file() else None
    campaign = campaign or Campaign.create(spec, path, priors=priors)
    if budget is None:
        budget = read_spec(spec).budget or USUAL_BUDGET * (
            tests.costly.effort if (tests := campaign.spec.tests) else 1
        )
    try:
        with executor_of(executor) if hasattr(executor, "get_executor") else nullcontext(executor) as pool:
            submit: Callable[..., Future[Any]] = pool.submit if pool else at_once
            Loop(campaign, lambda _, design: submit(function, design), batch).run(budget, progress)
    except BaseException as error:  # With no file, the results would go with this frame.
        error.campaign = campaign  # type: ignore[attr-defined]
        if not path:
            error.add_note("The results so far are in this exception's `campaign`: sys.last_value.campaign.")
        raise
    return campaign


def _resumed(spec: SpecSource, path: Path, priors: Priors) -> Campaign | None:
    if not path.stat().st_size:
        return None
    campaign = Campaign.open(path, priors=priors)
    stored, given = spec_dict(campaign.spec), {"seed": campaign.spec.seed, **spec_dict(read_spec(spec))}
    if differing := [
        key for key in {**stored, **given} if key != "budget" and stored.get(key) != given.get(key)
    ]:
        raise InputError(
            f"{path}: this campaign's spec differs in its {', '.join(differing)}. "
            "Choose another path, or first call Campaign.open(path).change_spec(spec)."
        )
    return campaign
