from io import BytesIO
from xml.etree import ElementTree

import numpy as np
from PIL import Image

from nextbatch.figures.results import Rows, best_so_far
from nextbatch.figures.spots import spots_in
from nextbatch.figures.style import axis_label, png, svg
from nextbatch.figures.ternary import CORNERS, in_triangle


def counting(values):
    return Rows(np.arange(len(values)).astype(str), values >= 0, values >= 0)


def test_a_recipe_lies_in_the_triangle_by_its_shares():
    places = in_triangle(np.array([[20, 0, 0], [0, 0, 7], [5, 5, 5], [0, 0, 0]]))
    np.testing.assert_allclose(places, [CORNERS[0], CORNERS[2], CORNERS.mean(axis=0), [np.nan] * 2])


def test_a_name_is_neither_markup_nor_a_formula():
    name, values = r"<script>$\frac{$ 硬度", np.arange(3.0)
    drawn = svg(best_so_far(values, values, counting(values), axis_label(name, "$/kg")))
    assert f"{name} ($/kg)" in list(ElementTree.fromstring(drawn).itertext())


def test_many_points_make_a_small_picture():
    values = np.random.default_rng(0).random(20_000)
    assert len(svg(best_so_far(values, values, counting(values), "y"))) < 500_000


def test_a_spot_lies_on_its_dot():
    values = np.array([3.0, np.nan, 1.0, 7.0])
    figure = best_so_far(values, values, counting(values), "y")
    pixels = Image.open(BytesIO(png(figure, dpi=200))).convert("L")
    spots = spots_in(figure)
    assert [id for *_, id in spots] == ["0", "2", "3"]
    assert all(pixels.getpixel((x * pixels.width, y * pixels.height)) < 200 for x, y, _ in spots)
