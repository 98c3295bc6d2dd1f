"""Feeds the parser mangled expressions: `python tests/spec/fuzz.py SECONDS [SEED]`.

Each must be refused with an InputError, or else be evaluated and counted on a grid.
"""

import random
import sys
import time
import warnings
from collections import Counter

import numpy as np

from nextbatch.errors import InputError
from nextbatch.space.quantities import compute
from nextbatch.space.space import Space
from nextbatch.spec.file import load_spec
from nextbatch.spec.language.evaluation import judge

SLOWEST = 5.0  # Processor seconds for one expression. More counts as a hang.
SPEC = {
    "mixtures": {"m": {"unit": "at%", "step": 25, "parts": {"Fe": [0, 100], "In": [0, 100], "Al": [0, 50]}}},
    "settings": {
        "S": {"choices": ["THF", "1,4-dioxane", "it's"]},
        "flow (ml/min)": {"values": [0, 1e-9, 2]},
        "not": {"values": [-1, 1e30], "skip": 0},
        "2x": {"choices": ["THF", "a"], "when": "Fe > 0"},
    },
    "properties": {name: {"bp": 60, "b p": 0, "kind": name} for name in ("THF", "1,4-dioxane", "it's", "a")},
    "prices": {"Fe": 1, "In": 200, "Al": 2},
    "targets": {"y": {"goal": "max"}},
}
SEEDS = [
    "count(Fe, In, 2x) == 1 and not (Al > 25 or S != 2x)",
    "if S in ['THF', \"it's\"] then 0.3 <= Fe / (In + Al) < 2 ** -1",
    "flow (ml/min) * S.b p - THF.bp >= min(sqrt(not), log(Fe), 1e3)",
    "S.kind not in ('a', 2x.kind) or m.price ≤ cost × VEC",
    "abs(m.electronegativity - q) + exp(y) / log10(max(1_0, .5))",
    "2 * Fe - In == 50",
    "Fe / Al",
]
WORDS = [word for seed in SEEDS for word in seed.split()] + list(
    "()[],.'\"#\\\n\t\0=<>!*/^-+%_e0²٣“”’😀\ud800"
)
WORDS += ["1e999", "1e99", "9" * 400, "if", "then", "else", "count(", "m.", "size_mismatch", "density", "0"]


GRAMMAR = {
    "§": ["¤ <= ¤", "¤ == ¤", "¤ > ¤", "¤ != ¤ < ¤", "¤ in [¤, ¤]", "¶ == ¶", "¶ not in [¶, 'THF']"],
    "¶": ["S", "2x", "S.kind", "2x.kind", "'THF'", "THF.kind"],
    "¤": [
        "Fe",
        "In",
        "not",
        "flow (ml/min)",
        "q",
        "2x.bp",
        "m.price",
        "VEC",
        "0",
        "-1",
        "50",
        "1e99",
        "1e-300",
    ],
}
GRAMMAR["§"] += ["(§ and §)", "(§ or §)", "(if § then §)"]
GRAMMAR["¤"] += [
    "count(m, not, 2x)",
    "(¤ + ¤)",
    "¤ * ¤",
    "¤ / ¤",
    "¤ ** ¤",
    "-¤",
    "log(¤)",
    "max(¤, ¤)",
    "exp(¤)",
]


def generated(rng, text):
    return "".join(generated(rng, rng.choice(GRAMMAR[each])) if each in GRAMMAR else each for each in text)


def mangled(rng):
    text = rng.choice([*SEEDS, *(generated(rng, start) for start in "§§§§§¤")])
    for _ in range(rng.choice([0, 0, 1, 1, 1, 2, 4, 12])):
        cuts = [0, len(text), *(place for place, each in enumerate(text[:500]) if each in " ()")]
        start, end = sorted(
            rng.choice(cuts) if rng.random() < 0.8 else rng.randint(0, len(text)) for _ in "ab"
        )
        piece, other, times = text[start:end], rng.choice(SEEDS), rng.choice([2, 3, 30, 49, 51, 300, 5000])
        times = min(times, 30_000 // (len(piece) + 1) + 1)
        opening, closing = rng.choice(
            [("(", ")"), ("abs(", ")"), ("not ", ""), ("-", ""), ("if ", " then Fe > 0")]
        )
        word, sign = rng.choice(WORDS), rng.choice(["and", "or", "+", "*", "/", "**", "<=", "==", "then"])
        options = [word, f" {word} {piece}", "", piece * times, opening * times + piece + closing * times]
        options += [f"{piece} {sign} {other}", f"({piece}) {sign} {word}", chr(rng.randrange(0x3000)) + piece]
        text = (text[:start] + rng.choice(options) + text[end:])[:30_000]
    return text


def attempt(text, rng):
    """What became of it."""
    computed, place = {"q": "Fe + 1"}, rng.choice(["rule", "rule", "computed", "when"])
    when = {"T": {"values": [1, 2], "when": text}} if place == "when" else {}
    sections = {"settings": SPEC["settings"] | when, "rules": [text] * (place == "rule")}
    try:
        spec = load_spec(
            SPEC | sections | {"computed": computed | ({"r": text} if place == "computed" else {})}
        )
    except InputError:
        return "refused"
    values = np.random.default_rng(0).choice([0, 1, -1, 50, 1e50, np.nan], (8, len(spec.variables)))
    compute(spec, spec.computed, values, {"y": np.zeros((2, 8))})
    for rule in spec.expressions.rules.values():
        assert (np.array(judge(rule, values)) >= 0).all()
    try:
        space = Space(spec)
    except InputError:
        return "read, with no design"
    assert space.valid(space.sample(4, np.random.default_rng(0))).all()
    return "read"


def fuzz(seed, seconds=float("inf"), count=float("inf")):
    rng, outcomes, slowest, end = random.Random(seed), Counter(), 0.0, time.process_time() + seconds
    attempt(SEEDS[5], random.Random(0))
    while outcomes.total() < count and (start := time.process_time()) < end:
        text = mangled(rng)
        try:
            with warnings.catch_warnings(action="error", category=RuntimeWarning):
                outcomes[attempt(text, rng)] += 1
        except Exception as crash:
            crash.add_note(f"The expression: {text[:2000]!r}")
            raise
        if (took := time.process_time() - start) > slowest:
            slowest, slowest_text = took, text
    return outcomes, slowest, slowest_text


if __name__ == "__main__":
    outcomes, slowest, text = fuzz(int(sys.argv[2]) if sys.argv[2:] else 0, float(sys.argv[1]))
    print(f"{outcomes.total():,} expressions: {dict(outcomes)}.")
    print(f"The slowest took {slowest:.2f} s: {text[:200]!r}")
    sys.exit(slowest > SLOWEST)
