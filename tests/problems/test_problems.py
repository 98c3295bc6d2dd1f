import pickle

import numpy as np
import pytest

from nextbatch.errors import InputError
from nextbatch.problems import ackley, alloy, hea_model, named_problem, rastrigin


def random_alloys(problem, count=300):
    most = np.array([high for _, high in problem.spec["mixtures"]["alloy"]["parts"].values()])
    amounts = 100 * np.random.default_rng(0).dirichlet(most / 20, 10 * count)
    return amounts[(amounts <= most).all(axis=1)][:count]


def test_the_functions_have_their_standard_values():
    assert ackley(2)({"x1": 1, "x2": 1}) == pytest.approx(20 - 20 * np.exp(-0.2))
    assert ackley(1)({"x1": 0.5}) == pytest.approx(20 + np.e - 20 * np.exp(-0.1) - np.exp(-1))
    assert rastrigin(2)({"x1": 1, "x2": 0.5}) == pytest.approx(1 + 20.25)


@pytest.mark.parametrize("function", [ackley, rastrigin])
@pytest.mark.parametrize("rotate", [False, True])
def test_a_shifted_optimum_is_exactly_zero_on_the_grid(function, rotate):
    problem = function(6, shift=3, rotate=rotate)
    assert set(problem.best_design.values()) <= set(np.linspace(-5, 5, 51).round(1))
    assert problem(problem.best_design) == 0
    assert problem(dict.fromkeys(problem.best_design, 0.0)) > 1
    assert problem.best_design != function(6, shift=4).best_design


def test_rotation_changes_values_but_not_distances():
    plain, turned = rastrigin(4, shift=1), rastrigin(4, shift=1, rotate=True)
    near, far = (np.array([list(plain.best_design.values())]) + offset for offset in (1e-4, 1))
    assert turned.evaluate(near) == pytest.approx(plain.evaluate(near), rel=1e-4)
    assert abs(turned.evaluate(far) - plain.evaluate(far)) > 1


def test_the_simulator_is_physical_even_far_outside_its_data():
    values = np.column_stack([np.eye(10) * 100, np.tile([1573, 95, 773, 4], (10, 1))])
    strength, tensile, elongation = alloy(process=True, properties=True).evaluate(values).T
    assert ((strength > 0) & (strength <= tensile) & (elongation > 0)).all()


@pytest.mark.parametrize("elements", [4, 6, 8, 10])
def test_one_design_a_batch_and_a_pickled_problem_agree_and_stay_below_the_best_known(elements):
    problem = alloy(elements)
    values = random_alloys(problem)
    merits = problem.evaluate(values)[:, 0]
    design = dict(zip(problem.parsed.variables, values[-1], strict=True))
    assert pickle.loads(pickle.dumps(problem))(design) == pytest.approx(merits[-1])
    assert 0 < merits.min() < merits.max() <= problem.optimum < 1
    assert list(alloy(elements, properties=True)(design)) == ["YS", "UTS", "El"]


def test_the_shipped_networks_fit_the_public_table(data):
    from nextbatch.problems.hea_training import read_table

    recipes, measured = read_table(data / "hea_wang" / "hea.xlsx")
    predicted = alloy(process=True, properties=True).evaluate(recipes)
    linear = np.column_stack([hea_model.inputs(recipes), np.ones(len(recipes))])
    assert (((predicted - measured) ** 2).sum(axis=0) < np.linalg.lstsq(linear, measured)[1]).all()


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("akley", {}, "Did you mean 'ackley'"),
        ("ackley", {"dimension": 3}, "Did you mean 'dimensions'"),
        ("ackley", {"dimensions": 0}, "from 1 to 1000"),
        ("hea", {"elements": 5}, "4, 6, 8 or 10"),
    ],
)
def test_bad_problems_are_named(name, options, message):
    with pytest.raises(InputError, match=message):
        named_problem(name, **options)
