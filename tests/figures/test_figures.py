from xml.etree import ElementTree

import numpy as np

from nextbatch.figures.results import best_so_far
from nextbatch.figures.style import axis_label, svg
from nextbatch.figures.ternary import CORNERS, in_triangle


def test_a_recipe_lies_in_the_triangle_by_its_shares():
    places = in_triangle(np.array([[20, 0, 0], [0, 0, 7], [5, 5, 5], [0, 0, 0]]))
    np.testing.assert_allclose(places, [CORNERS[0], CORNERS[2], CORNERS.mean(axis=0), [np.nan] * 2])


def test_a_name_is_neither_markup_nor_a_formula():
    name, values = r"<script>$\frac{$ 硬度", np.arange(3.0)
    drawn = svg(best_so_far(values, values, values >= 0, axis_label(name, "$/kg")))
    assert f"{name} ($/kg)" in list(ElementTree.fromstring(drawn).itertext())


def test_many_points_make_a_small_picture():
    values = np.random.default_rng(0).random(20_000)
    assert len(svg(best_so_far(values, values, values >= 0, "y"))) < 500_000
