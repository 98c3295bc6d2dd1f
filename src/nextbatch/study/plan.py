"""A study file: problems × strategies × seeds."""

import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import Field, ValidationError, field_validator

from nextbatch.errors import InputError, did_you_mean
from nextbatch.files import decode, read_bytes
from nextbatch.limits import MAX_SPEC_BYTES
from nextbatch.spec.sections import Section, repeated
from nextbatch.study import tutorial
from nextbatch.study.run import Run

NAMED = {path.stem: path for path in sorted(Path(__file__).with_name("named").glob("*.toml"))}
MOST_RUNS, MOST_LENGTH = 10_000, 5000

Length = Annotated[int, Field(ge=1, le=MOST_LENGTH)]
Picture = Literal["curves", "rounds", "patterns", "surrogate-error", "improvement", "diagnostics"]


class ProblemEntry(Section):
    name: str
    label: str | None = None
    options: dict[str, Any] = Field(default={})
    shifted: bool = False  # Each seed gets an optimum of its own.

    @property
    def title(self) -> str:
        details = [f"{key} = {value}" for key, value in self.options.items()] + ["shifted"] * self.shifted
        return self.label or ", ".join([self.name, *details])


class StrategyEntry(Section):
    name: str  # Any `strategy` line of a spec.
    label: str | None = None
    options: dict[str, dict[str, Any]] = Field(default={})
    batch: int = Field(default=1, ge=1, le=1000)
    length: Length | None = None  # Where it differs from the study's.

    @property
    def title(self) -> str:
        return self.label or self.name


class Case(NamedTuple):
    problem: str
    strategy: str
    run: Run


class Study(Section):
    problems: list[ProblemEntry] = Field(min_length=1)
    strategies: list[StrategyEntry] = Field(min_length=1)
    runs: int = Field(default=4, ge=1, le=MOST_RUNS)
    length: Length = 220
    initial: int = Field(default=20, ge=0)
    checkpoints: list[Length] = Field(default=[])  # Where strategies are compared, besides at their ends.
    figures: list[Picture] = Field(default=["curves"])

    @field_validator("problems", "strategies", mode="before")
    @classmethod
    def _bare_names(cls, entries: Any) -> Any:
        if not isinstance(entries, list):
            return entries
        return [{"name": entry} if isinstance(entry, str) else entry for entry in entries]

    @field_validator("checkpoints")
    @classmethod
    def _ascending(cls, checkpoints: list[int]) -> list[int]:
        return sorted(set(checkpoints))

    def cases(self, runs: int | None = None) -> Iterator[Case]:
        """Seed by seed, so that a study cut short has as many runs of each kind."""
        only_best = set(self.figures) <= {"curves", "rounds"}
        for seed in range(runs or self.runs):
            for problem in self.problems:
                for entry in self.strategies:
                    problem_options = problem.options | ({"shift": seed} if problem.shifted else {})
                    length = entry.length or self.length
                    sizes = length, self.initial, entry.batch, 0 if only_best else length
                    run = Run(problem.name, problem_options, entry.name, entry.options, seed, *sizes)
                    yield Case(problem.title, entry.title, run)


def load_study(name_or_file: str) -> tuple[str, Study]:
    """A study and its name. Everything that can be checked is, before any run starts."""
    path = NAMED.get(name_or_file, Path(name_or_file))
    if not path.suffix and not path.is_file():
        raise InputError(f"'{name_or_file}' is no study and no file.{did_you_mean(name_or_file, NAMED)}")
    text = decode(read_bytes(path, MAX_SPEC_BYTES), str(path))
    try:
        study = Study.model_validate(tomllib.loads(text))
        _check(study)
    except ValidationError as error:
        first = error.errors()[0]
        place = "".join(f", entry {key + 1}" if isinstance(key, int) else f", {key}" for key in first["loc"])
        raise InputError(f"{path}{place}: {first['msg'].removeprefix('Value error, ')}") from None
    except (tomllib.TOMLDecodeError, InputError) as error:
        raise InputError(f"{path}: {error}") from None
    return path.stem, study


def _check(study: Study) -> None:
    for titles in ([p.title for p in study.problems], [s.title for s in study.strategies]):
        if twice := repeated(titles):
            raise InputError(f"'{twice}' is listed twice: give each a `label` of its own.")
    if twice := repeated(study.figures):  # Its scores would count as further runs.
        raise InputError(f"the figure '{twice}' is listed twice.")
    for _, _, run in study.cases(1):
        try:
            (_check_task if run.problem in tutorial.TASKS else _check_campaign)(run, study)
        except TypeError as error:
            raise InputError(f"the options of '{run.problem}' do not fit it: {error}") from None
    lengths = {entry.length or study.length for entry in study.strategies}
    if "surrogate-error" in study.figures and len(lengths) > 1:
        raise InputError("the figure 'surrogate-error' compares strategies of one length.")
    if max(study.checkpoints, default=0) > (longest := max(lengths)):
        raise InputError(f"the checkpoint {max(study.checkpoints)} lies beyond the length, {longest}.")


def _check_campaign(run: Run, study: Study) -> None:
    from nextbatch.strategies.registry import check_strategy

    if len((spec := run.spec()).targets) > 1:
        raise InputError("a study compares strategies on one target.")
    check_strategy(spec)
    if run.length < run.initial + 2:
        raise InputError(f"a length of {run.length} leaves too little after {run.initial} `initial` designs.")
    if "improvement" in study.figures and run.strategy not in ("paper-bo-ei", "paper-bo-logei"):
        raise InputError(
            f"the figure 'improvement' is for paper-bo-ei and paper-bo-logei, not {run.strategy}."
        )
    if "improvement" in study.figures and run.initial < 2:
        raise InputError("the figure 'improvement' needs at least 2 `initial` designs to fit a model to.")
    if "surrogate-error" in study.figures and run.simulated().best_design is None:
        raise InputError(f"the figure 'surrogate-error' needs a known optimum, which '{run.problem}' lacks.")
    if "patterns" in study.figures and len(study.strategies) < 2:
        raise InputError("the figure 'patterns' compares two strategies.")


def _check_task(run: Run, study: Study) -> None:
    _, agent, settings = tutorial.TASKS[run.problem]
    if {run.strategy, *run.options} != {agent}:
        raise InputError(f"the strategy for '{run.problem}' is '{agent}'.")
    if set(study.figures) - {"curves", "diagnostics"}:
        raise InputError(f"the figures for '{run.problem}' are 'curves' and 'diagnostics'.")
    settings.model_validate(run.options.get(agent, {}))
    tutorial.environment(run.problem, run.problem_options)
