"""Train the alloy simulator: `python -m nextbatch.problems.hea_training hea.xlsx`.

The table is that of Wang, Kwon, Kim and Lee, npj Comput. Mater. 9, 60 (2023).
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

from nextbatch.problems import hea_model
from nextbatch.problems.hea import SIZES, WEIGHTS_FILE, alloy
from nextbatch.problems.hea_model import ELEMENTS, PROPERTIES
from nextbatch.problems.problem import Problem
from nextbatch.rl.network import Network
from nextbatch.space.levels import setting_levels

MEMBERS, WIDTH, UPDATES = 3, 48, 1200


def read_table(path: Path) -> tuple[np.ndarray, np.ndarray]:
    table = pd.read_excel(path, engine="calamine")
    amounts = [f"{element}(at%)" for element in ELEMENTS]
    recipes = table[[*amounts, "Hom_Temp(K)", "CR(%)", "Anneal_Temp(K)", "Anneal_Time(h)"]]
    return recipes.to_numpy(float), table[["YS(Mpa)", "UTS(Mpa)", "El(%)"]].to_numpy(float)


def train(recipes: np.ndarray, properties: np.ndarray, rng: np.random.Generator) -> dict[str, np.ndarray]:
    inputs = hea_model.inputs(recipes)
    networks = [
        [_train_one(inputs, logits, rng) for _ in range(MEMBERS)]
        for logits in hea_model.to_logits(properties).T
    ]
    weights = {}
    for layer in range(3):
        weights[f"weights{layer}"] = np.array([[net.layers[layer][0].T for net in row] for row in networks])
        weights[f"biases{layer}"] = np.array(
            [[net.layers[layer][1][None] for net in row] for row in networks]
        )
    return weights


def _train_one(inputs: np.ndarray, logits: np.ndarray, rng: np.random.Generator) -> Network:
    network = Network((inputs.shape[1], WIDTH, WIDTH, 1), rng)
    for rate in np.linspace(5e-3, 0, UPDATES, endpoint=False):
        rows = rng.integers(len(inputs), size=64)
        # Jitter and weight decay keep 180 compositions from being learned by heart.
        network.learn(inputs[rows] + rng.normal(0, 0.1, (64, inputs.shape[1])), logits[rows], rate=rate)
        network.parameters *= 1 - rate
    return network


def held_out_errors(recipes: np.ndarray, properties: np.ndarray, rng: np.random.Generator) -> pd.DataFrame:
    """Five folds, each holding out whole compositions."""
    composition = np.unique(recipes[:, : len(ELEMENTS)], axis=0, return_inverse=True)[1]
    fold = rng.permutation(composition.max() + 1)[composition] % 5
    linear = np.column_stack([hea_model.inputs(recipes), np.ones(len(recipes))])
    predicted = {name: np.empty_like(properties) for name in ("simulator", "linear fit", "mean")}
    for held in (fold == number for number in range(5)):
        weights = train(recipes[~held], properties[~held], rng)
        predicted["simulator"][held] = hea_model.predict(weights, recipes[held])
        predicted["linear fit"][held] = linear[held] @ np.linalg.lstsq(linear[~held], properties[~held])[0]
        predicted["mean"][held] = properties[~held].mean(axis=0)
    errors = {name: np.sqrt(((guess - properties) ** 2).mean(axis=0)) for name, guess in predicted.items()}
    return pd.DataFrame(errors, index=[f"{name} ({unit})" for name, unit in PROPERTIES.items()]).T


def largest(problem: Problem, target: int, rng: np.random.Generator) -> float:
    """The best result that many random climbs find on a problem's grid."""
    most = np.array([high for _, high in problem.parsed.mixtures["alloy"].parts.values()]) * 10
    grids = [setting_levels(name, setting) for name, setting in problem.parsed.settings.items()]
    chains = np.arange(200)
    tenths = rng.multinomial(1000, most / most.sum(), len(chains))
    settings = np.array([rng.choice(grid, len(chains)) for grid in grids]).reshape(-1, len(chains)).T
    scores = np.full(len(chains), -np.inf)
    for step in range(1300):
        giver, taker = rng.integers(len(most), size=(2, len(chains)))
        amount = np.exp(rng.uniform(0, np.log(600 if step < 600 else 20), len(chains))).astype(int)
        amount = np.minimum.reduce([amount, tenths[chains, giver], most[taker] - tenths[chains, taker]])
        moved, reset = tenths.copy(), settings.copy()
        moved[chains, giver] -= amount.astype(int)
        moved[chains, taker] += amount.astype(int)
        if grids and step % 4 == 0:
            column = rng.integers(len(grids))
            moved, reset[:, column] = tenths, rng.choice(grids[column], len(chains))
        found = problem.evaluate(np.column_stack([moved / 10, reset]))[:, target]
        # The first steps only scatter the chains; the last ones polish copies of the best.
        keep = (found > scores) | (step < 50)
        tenths[keep], settings[keep], scores[keep] = moved[keep], reset[keep], found[keep]
        if step >= 900 and step % 20 == 0:
            best = np.argsort(-scores)[chains % 20]
            tenths, settings, scores = tenths[best], settings[best], scores[best]
    return float(scores.max())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path)
    parser.add_argument("-o", "--output", type=Path, default=WEIGHTS_FILE)
    arguments = parser.parse_args()
    recipes, properties = read_table(arguments.table)
    rng = np.random.default_rng(0)
    print("Root mean square error on held-out compositions")
    print(held_out_errors(recipes, properties, rng).round(1))
    weights = train(recipes, properties, rng)
    separate = alloy(properties=True, weights=weights)
    weights["largest"] = np.array([largest(separate, target, rng) for target in range(len(PROPERTIES))])
    weights["best_found"] = np.zeros((len(SIZES), 2))
    for row, process in np.ndindex(len(SIZES), 2):
        weights["best_found"][row, process] = largest(
            alloy(SIZES[row], bool(process), weights=weights), 0, rng
        )
    print(f"Largest YS, UTS and El: {weights['largest'].round(1)}")
    print(f"Best figure of merit for {SIZES} elements, alone and with process settings:")
    print(weights["best_found"].T.round(5))
    np.savez_compressed(arguments.output, allow_pickle=False, **weights)


if __name__ == "__main__":
    main()
