"""Random specs that use every construct of the language, and all their designs by plain enumeration."""

import itertools
import random

from specs import breaches

LABELS = ["THF", "MeOH", "DMF"]
PROPERTIES = {
    "THF": {"bp": 66, "kind": "aprotic"},
    "MeOH": {"bp": 65, "kind": "protic"},
    "DMF": {"bp": 153, "kind": "aprotic"},
    **{part: {"size": size} for part, size in zip("ABCD", [1.5, 2, 0.5, 3], strict=True)},
}


def random_sections(seed, fine=False):
    """With `fine` steps there are millions of designs or more. They include the few of the coarse steps."""
    rng = random.Random(seed)
    mixture = {"step": 0.5 if fine else 25, "parts": {part: [0, rng.choice([75, 100])] for part in "ABCD"}}
    mixture |= rng.choice([{}, {}, {"max_present": 3}, {"min_present": 2}, {"min_if_present": {"C": 50}}])
    settings = {
        "S": {"choices": LABELS},
        "Co": {"choices": LABELS[:2]},
        "T": {"range": [40, 100], "step": 0.1 if fine else 30} | rng.choice([{}, {"skip": 0}]),
        "x": {"range": [-1, 2], "step": 0.01 if fine else 1},
    }
    settings = dict(rng.sample(list(settings.items()), rng.choice([2, 2, 3])))
    has_mixture = rng.random() < 0.75
    variables = [*("ABCD" if has_mixture else ""), *settings]
    # A condition may depend on any variable that comes before it in some order, and not only in the spec's.
    order = [*variables[: -len(settings)], *rng.sample(list(settings), len(settings))]
    for name in settings:
        if order[0] != name and rng.random() < 0.3:
            settings[name]["when"] = Writer(rng, order[: order.index(name)]).condition(1)
    if "skip" in settings.get("T", {}) and rng.random() < 0.5:
        settings["t"] = {"values": [1, 2], "skip": 0, "skip_with": "T"}
    writer = Writer(rng, variables)
    computed = {"q": writer.number(2)}
    writer.numbers.append("q")
    return {
        "mixtures": {"m": mixture} if has_mixture else {},
        "settings": settings,
        "properties": PROPERTIES,
        "prices": {"A": 1, "B": 4, "C": 2.5, "D": 10},
        "computed": computed,
        "rules": [writer.rule() for _ in range(rng.choice([1, 1, 2, 3]))],
    }


class Writer:
    def __init__(self, rng, variables):
        self.rng, self.variables = rng, variables
        self.labels = [name for name in variables if name in ("S", "Co")]
        self.numbers = [f"{name}.bp" if name in self.labels else name for name in variables]
        self.numbers += ["(20 * m.size)", "(10 * cost)"] if "A" in variables else []

    def rule(self):
        if self.rng.random() < 0.3:
            return f"if {self.condition(1)} then {self.condition(1)}"
        return self.condition(self.rng.choice([0, 0, 1, 2]))

    def condition(self, depth):
        pick = self.rng.choice
        if depth and self.rng.random() < 0.7:
            left, right = self.condition(depth - 1), self.condition(depth - 1)
            return pick([f"({left}) or {right}", f"{left} and ({right})", f"not ({left})"])
        sign, limit = pick(["<=", ">=", "<", ">", "!=", "<=", ">=", "=="]), pick([0, 1, 25, 50, 70])
        group = ", ".join(self.rng.sample(self.variables, self.rng.randint(1, min(len(self.variables), 4))))
        options = [
            f"{self.number(pick([0, 1, 2]))} {sign} {limit}",
            f"{self.number(1)} {sign} {self.number(1)}",
            f"{pick([0.2, 10])} <= {self.number(1)} < {pick([50, 120])}",
            f"0.3 <= {pick(self.numbers)} / ({pick(self.numbers)} + {pick(self.numbers)}) <= 0.6",
            f"count({group}) {sign} {pick([1, 2])}",
            f"{pick(self.numbers)} {pick(['in', 'not in'])} [0, 50, 70]",
        ]
        for name in self.labels:
            options += [
                f"{name} {pick(['==', '!='])} '{pick(LABELS[:2])}'",
                pick([f"{name} {pick(['in', 'not in'])} ['MeOH', 'DMF']", f"{name}.kind == 'protic'"]),
            ]
        options += [pick(["S != Co", "S.kind == Co.kind"])] if len(self.labels) == 2 else []
        return pick(options + (["count(m) <= 2"] if "A" in self.variables else []))

    def number(self, depth):
        pick = self.rng.choice
        if not depth:
            return pick(self.numbers)
        a, b = self.number(depth - 1), pick([self.number(depth - 1), self.number(0), "2", "THF.bp"])
        plain = [f"({a} + {b})", f"({a} - {b})", f"{a} * {b} / 50", f"({a} / {b})", f"-{a} ** 2 / 50 + {b}"]
        calls = [f"sqrt({a})", f"log({a})", f"log10({a})", f"exp({a} / 1000)", f"abs({a} - {b})"]
        return pick([*plain, *plain, *calls, f"min({a}, {b})", f"max({a}, {b}, 30)"])


def every_design(spec):
    """All that the words of the spec allow, each as a frozen set of its items."""
    factors = []
    for mixture in spec.mixtures.values():
        amounts = itertools.product(range(0, 101, int(mixture.step)), repeat=len(mixture.parts))
        factors.append([[*zip(mixture.parts, each, strict=True)] for each in amounts if sum(each) == 100])
    for name, setting in spec.settings.items():
        low, high = map(int, setting.range or (0, 0))
        values = setting.choices or setting.values or range(low, high + 1, int(setting.step))
        values = [*values, *([] if setting.skip is None else [setting.skip])]
        factors.append(
            [[(name, value)] for value in values] + [[]] * (bool(setting.when) and setting.skip is None)
        )
    designs = (dict(itertools.chain(*items)) for items in itertools.product(*factors))
    return {frozenset(design.items()) for design in designs if not breaches(spec, design)}
