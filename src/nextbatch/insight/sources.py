"""Says how far our own results bear out each source: related work, another result, or the user's model."""

from typing import Any

import numpy as np

from nextbatch.digits import counted
from nextbatch.models.sources import Trust
from nextbatch.models.surrogate import Surrogate
from nextbatch.models.target import LEAST_RECIPES

CLEAR = 2  # A weight is clearly not 0 from this many standard deviations on.
SLIGHT = 0.3  # A source with less weight changes little.

WORDS = {
    "untested": "is taken on trust until there are more results to test it",
    "trusted": "is borne out",
    "reversed": "points the opposite way, and is used so",
    "unrelated": "says next to nothing more, and is all but ignored",
    "unclear": "is neither borne out nor ruled out yet",
}


def assess(surrogate: Surrogate, name: str) -> list[dict[str, Any]]:
    """For each source of one target: its weight, with a standard deviation, and a verdict."""
    if name not in surrogate.fitted:
        return []
    column = list(surrogate.space.spec.targets).index(name)
    ours = int(np.isfinite(surrogate.history.results[:, column]).sum())
    return [
        _assessed(trust, ours, surrogate.models[name].scale.sign) for trust in surrogate.models[name].trust()
    ]


def describe(name: str, about: dict[str, Any]) -> str:
    size = f" ({counted(about['results'], 'result')})" if about["results"] else ""
    weight = (
        f": weight {about['weight']:.2f} ± {about['sd']:.2f} after {counted(about['ours'], 'result')} of ours"
    )
    words = WORDS[about["verdict"]]
    if about["kind"] == "result" and about["verdict"] in ("trusted", "reversed"):
        words = f"{'rises' if about['weight'] > 0 else 'falls'} with it, and is used"
    return f"For {name}, {about['source']}{size} {words}{'' if about['verdict'] == 'untested' else weight}."


def _assessed(trust: Trust, ours: int, sign: float) -> dict[str, Any]:
    source, sd = trust.source, trust.sd
    weight = trust.weight * sign * source.scale.sign  # On the latent scales, higher is better.
    if ours < LEAST_RECIPES and source.leads:
        verdict = "untested"
    elif abs(weight) + sd < SLIGHT:
        verdict = "unrelated"
    elif abs(weight) > CLEAR * sd:
        verdict = "trusted" if weight > 0 else "reversed"
    else:
        verdict = "unclear"
    about = {"source": source.name, "kind": source.kind, "results": source.results, "ours": ours}
    return about | {"weight": weight, "sd": sd, "verdict": verdict}
