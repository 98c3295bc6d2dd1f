"""Which pictures a campaign has. Listing them draws nothing, and does not load Matplotlib."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, combinations, compress
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from nextbatch.campaign import maps
from nextbatch.campaign.standing import Standing
from nextbatch.campaign.store.experiment import Experiment
from nextbatch.campaign.store.state import State
from nextbatch.data.objectives import Goals
from nextbatch.errors import InputError, did_you_mean
from nextbatch.space.quantities import compute
from nextbatch.spec.schema import Spec

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from nextbatch.figures.results import Rows
    from nextbatch.figures.spots import Spot

# Each kind of picture, and what it takes.
KINDS = {
    "best": "a result for a target with a goal",
    "front": "results for two goals that have no weights",
    "merit": "results for goals that have weights",
    "ternary": "results, and a mixture of three parts or more",
    "held-out": "results for 8 recipes",
    "effects": "a model that predicts better than the mean",
}


class Drawing(NamedTuple):
    svg: bytes
    spots: list["Spot"]


@dataclass(frozen=True)
class Picture:
    name: str  # Made of positions in the spec, and never of the user's text, so it can stand in an address.
    title: str
    caption: str
    figure: Callable[[], "Figure"]
    wide: bool = False

    def draw(self) -> Drawing:
        from nextbatch.figures.spots import spots_in
        from nextbatch.figures.style import svg

        figure = self.figure()
        return Drawing(svg(figure), spots_in(figure))


def result_pictures(state: State) -> list[Picture]:
    """The front for each pair of goals, the best so far, and the triangle of the commonest parts."""
    goals, names = Goals.of(state.spec, state.history, state.memory), list(state.spec.targets)
    known = np.isfinite(state.history.results)
    pictures = [
        Picture(
            f"front-{first}-{second}",
            f"{names[second]} against {names[first]}",
            "Nothing measured beats a point of the front on every goal. Bars are one standard deviation.",
            partial(_front, state, [first, second]),
        )
        for first, second in combinations(goals.columns if goals.pareto else (), 2)
        if known[:, [first, second]].all(axis=1).any()
    ]
    if goals.weighted and known[:, goals.columns].all(axis=1).any():
        caption = "The weighted mean of the goals, each divided by its scale."
        pictures.append(Picture("merit", "Best figure of merit so far", caption, partial(_merit, state)))
    pictures += [
        Picture(f"best-{column}", f"Best {names[column]} so far", "", partial(_best, state, column))
        for column in goals.columns or np.flatnonzero(goals.limited).tolist()
        if known[:, column].any()
    ]
    if usual := usual_ternary(state):
        pictures.append(ternary_picture(state, usual[:3], usual[3]))
    return pictures


def model_pictures(spec: Spec, review: Mapping[str, Any] | None) -> dict[str, list[Picture]]:
    """Those that belong under each section of the review."""
    pictures: dict[str, list[Picture]] = {"quality": [], "effects": []}
    for place, (name, found) in enumerate((review or {}).get("targets", {}).items()):
        if found["held_out"]["measured"]:
            caption = "Each recipe was predicted without its own results. Nearer the line is better."
            draw = partial(_held_out, name, found)
            pictures["quality"].append(
                Picture(f"held-out-{place}", f"{name}: predicted against measured", caption, draw)
            )
        if found["effects"]:
            caption = (
                "The model's mean prediction as one variable changes, with a 90 % band on its shape. "
                "It shows association, not cause."
            )
            draw = partial(_effects, spec, name, found)
            wide = len(found["effects"]) > 1
            pictures["effects"].append(Picture(f"effects-{place}", f"What moves {name}", caption, draw, wide))
    return pictures


def named(
    state: State, review: Callable[[], Mapping[str, Any]], kind: str, targets: Sequence[str]
) -> Picture:
    """Finds the first picture of this kind that shows these targets."""
    if kind not in KINDS:
        raise InputError(f"'{kind}' is not a picture.{did_you_mean(str(kind), KINDS)}")
    names = list(state.spec.targets)
    if unknown := [name for name in targets if name not in names]:
        raise InputError(f"'{unknown[0]}' is not a target.{did_you_mean(str(unknown[0]), names)}")
    columns = [names.index(name) for name in targets]
    if kind == "ternary" and (usual := usual_ternary(state)):
        return ternary_picture(state, usual[:3], [*columns, usual[3]][0])
    if kind in ("held-out", "effects"):
        pictures = chain(*model_pictures(state.spec, review()).values())
    else:
        pictures = chain(result_pictures(state))
    for picture in pictures:
        if picture.name.startswith(kind) and {*map(str, columns)} <= {*picture.name.split("-")}:
            return picture
    raise InputError(f"This campaign has no picture '{kind}' to show. It takes {KINDS[kind]}.")


def usual_ternary(state: State) -> list[int]:
    """The positions of the three commonest parts of the first mixture with three, and of the first goal."""
    present = (state.history.values[state.history.measured] > 0).sum(axis=0)
    for mixture in state.spec.mixtures.values():
        if len(mixture.parts) >= 3 and state.history.measured.any():
            columns = map(state.spec.variables.index, mixture.parts)
            commonest = sorted(columns, key=lambda column: -present[column])[:3]
            return [*sorted(commonest), next(iter(Goals(state.spec, {}).columns), 0)]
    return []


def ternary_picture(state: State, parts: Sequence[int], column: int) -> Picture:
    spec = state.spec
    names = [name for part in parts for name in spec.variables[part : part + 1]]
    mixture = next((each for each in spec.mixtures.values() if each.parts.keys() >= set(names)), None)
    if not mixture or len(parts) != 3 or len(set(names)) != 3 or not 0 <= column < len(spec.targets):
        raise InputError("Choose three different parts of one mixture, and a result.")

    def figure() -> "Figure":
        from nextbatch.figures.ternary import ternary

        standing, amounts = Standing.of(state), state.history.values[:, parts]
        values = np.where(standing.counting, standing.history.results[:, column], np.nan)
        utilities, ids = standing.goals.utility(column, values), np.array(list(state.experiments))
        labels = names, mixture.unit, _label(spec, column)
        return ternary(amounts, values, utilities, state.history.pending, ids, *labels)

    caption = "Recipes that differ only in other variables fall on one spot, with the best on top."
    title = f"{list(spec.targets)[column]} over {', '.join(names)}"
    return Picture("-".join(map(str, ["ternary", *parts, column])), title, caption, figure)


def map_pictures(state: State, pair: Sequence[str], target: str, base: Experiment) -> list[Picture]:
    """The prediction over two variables, and its uncertainty, about the recipe of `base`."""
    maps.check_map(state, pair, target)
    places = [*map(state.spec.variables.index, pair), maps.predictable(state.spec).index(target)]
    place = "-".join(map(str, [*places, list(state.experiments).index(base.id)]))
    captions = {
        f"Predicted {target}": f"Yellow is {'lower' if maps.is_minimised(state.spec, target) else 'higher'}.",
        "How uncertain that is": "The standard deviation of a new measurement. Darker is less certain.",
    }
    return [
        Picture(
            f"map-{place}-{kind}",
            title,
            caption,
            partial(maps.map_figure, state, pair, target, base, bool(kind)),
        )
        for kind, (title, caption) in enumerate(captions.items())
    ]


def _label(spec: Spec, column: int) -> str:
    from nextbatch.figures.style import axis_label

    name = list(spec.targets)[column]
    return axis_label(name, spec.units[name])


def _rows(standing: Standing) -> "Rows":
    from nextbatch.figures.results import Rows

    ids = np.array(list(standing.state.experiments))
    return Rows(ids, standing.counting, standing.goals.meets(standing.history))


def _best(state: State, column: int) -> "Figure":
    from nextbatch.figures.results import best_so_far

    standing = Standing.of(state)
    values = standing.history.results[:, column]
    utilities = standing.goals.utility(column, values)
    return best_so_far(values, utilities, _rows(standing), _label(state.spec, column))


def _merit(state: State) -> "Figure":
    from nextbatch.figures.results import best_so_far

    standing = Standing.of(state)
    merit = standing.goals.utilities(standing.history.results)[:, 0]
    return best_so_far(merit, merit, _rows(standing), "Figure of merit")


def _front(state: State, pair: list[int]) -> "Figure":
    from nextbatch.figures.results import Proposals, pareto_front

    spec, standing = state.spec, Standing.of(state)
    names = [list(spec.targets)[column] for column in pair]
    pending = [row for row in state.experiments.values() if row.status == "pending"]
    # What follows from the recipe is exact, and has no prediction.
    exact = compute(spec, spec.exact, state.history.values[state.history.pending])
    said = np.array(
        [
            [
                (exact[name][place], 0)
                if name in exact
                else [(row.proposal or {}).get(f"{name}_{kind}", np.nan) for kind in ("pred", "sd")]
                for name in names
            ]
            for place, row in enumerate(pending)
        ]
    ).reshape(-1, 2, 2)
    known = np.isfinite(said).all(axis=(1, 2))
    ids = [row.id for row in compress(pending, known)]
    proposed, labels = Proposals(ids, said[known, :, 0], said[known, :, 1]), [_label(spec, c) for c in pair]
    results, joined = standing.history.results[:, pair], len(standing.goals.columns) == 2
    return pareto_front(results, _rows(standing), standing.best, proposed, labels, joined)


def _held_out(name: str, found: Mapping[str, Any]) -> "Figure":
    from nextbatch.figures.model import predicted_against_measured
    from nextbatch.figures.style import axis_label

    return predicted_against_measured(
        found["held_out"], axis_label(name, found["unit"], 18), found.get("log", False)
    )


def _effects(spec: Spec, name: str, found: Mapping[str, Any]) -> "Figure":
    from nextbatch.figures.model import effects
    from nextbatch.figures.style import axis_label

    logarithmic = [variable for variable, setting in spec.settings.items() if setting.log]
    return effects(
        found["effects"], axis_label(name, found["unit"], 14), logarithmic, found.get("log", False)
    )
