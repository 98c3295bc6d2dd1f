from math import inf

import pytest

from nextbatch.sheets import Upload, bounds_of, read_records


@pytest.mark.parametrize(
    ("text", "bounds"),
    [
        (">50", (50, inf)),
        ("≤ 0,1", (-inf, 0.1)),
        ("50+", (50, inf)),
        ("up to 7", (-inf, 7)),
        (">1,000", (1000, inf)),
        (">1e3 (run-out)", (1000, inf)),
        ("<1e-9", (-inf, 1e-9)),
        ("1–5", (1, 5)),
        ("-5 to -1", (-5, -1)),
        ("5 - 1", (1, 5)),
        ("1.2-1.3 GPa", (1200, 1300)),
        *((text, None) for text in ("<LOD", "trace", "~50", ">50 HV", "2026-01-05", "n/a")),
    ],
)
def test_a_stored_cell_gives_its_interval_in_the_specs_unit(text, bounds):
    assert bounds_of(text, "MPa") == bounds


@pytest.mark.parametrize(
    ("header", "cell", "stored"),
    [
        ("YS (GPa)", ">1,2", ">1200"),
        ("YS (GPa)", "1-2", "1000 - 2000"),
        ("YS", ">1.250", ">1250"),
        ("YS", "≥ 5", "≥ 5"),
    ],
)
def test_a_bound_is_stored_so_that_it_needs_no_table_to_be_understood(header, cell, stored, spec):
    text = f"Al;Cr;Temp;Route;{header}\n1;2;900;cast;{cell}\n1;3;900;cast;0,5\n"
    assert read_records(Upload("a.csv", text.encode()), spec).records[0].unread["YS"].text == stored
