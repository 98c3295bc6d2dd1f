"""What cells, units and mixtures are read as."""

import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nextbatch import InputError
from nextbatch.sheets import Upload, read_records
from nextbatch.spec.file import load_spec, spec_dict

RECIPE = {"Al": 10, "Cr": 20, "Fe": 70, "Temp": 1073, "Route": "cast"}
PROCESS = {"Temp": 1073, "Route": "cast"}


def one(spec, row, **options):
    (record,) = read_records([row], spec, **options).records
    return record


def parts(record):
    return [record.design.get(part) for part in ("Al", "Cr", "Fe")]


def with_mixture(spec, **keys):
    data = spec_dict(spec)
    data["mixtures"]["alloy"] |= keys
    return load_spec(data)


@pytest.mark.parametrize(
    ("cell", "value", "noise"),
    [
        ("−5.2", -5.2, None),
        ("345 ± 14", 345, 14),
        (r"345 $\pm$ 14", 345, 14),
        ("345+/-14 MPa", 345, 14),
        ("345 (±14)", 345, 14),
        ("0,35 ± 0,01 GPa", 350, 10),
        ("200 ± 5%", 200, 10),
        ("50 ksi", pytest.approx(344.738, abs=1e-3), None),
        ("1.5 x 10^3", 1500, None),
        ("1'250.5", 1250.5, None),
    ],
)
def test_numbers_with_noise_and_units(cell, value, noise, spec):
    record = one(spec, RECIPE | {"YS": cell})
    assert (record.results["YS"], record.noise.get("YS")) == (value, noise)


KINDS = {
    "failed": ["failed", "FAIL", "Failed: cracked in rolling"],
    "missing": ["NaN", "n/a", "N.D.", "-", "not measured"],
    "error": ["#DIV/0!", "#N/A", float("inf")],
    "bound": [">50", "≤ 0.1", "<40 ppm", "50+"],
    "range": ["1 - 5", "1–5", "900-1200ppm", "3 to 4"],
    "approximate": ["~50", "ca. 50"],
    "text": [
        "cracked",
        "345 (broke)",
        "950 960",
        "3/4",
        "1.2.2026",
        "2026-01-05",
        "345 HV",
        "345²",
        "1_000",
        "2k",
        True,
    ],
}


@pytest.mark.parametrize(("kind", "cell"), [(kind, cell) for kind, cells in KINDS.items() for cell in cells])
def test_what_is_no_plain_number_is_classed_and_never_becomes_one(kind, cell, spec):
    reading = read_records([RECIPE | {"YS": cell, "El": 12}], spec)
    (record,) = reading.records
    assert record.results == {"El": 12}
    assert record.unread == {"YS": (str(cell), kind)}
    assert record.failed == (kind == "failed")
    assert record.failed or f"row 1, column 'YS': '{cell}'" in reading.notes[0]


@given(st.lists(st.text("0123456789.,-+e±<~% x^()Kbal", max_size=9), min_size=7, max_size=7))
def test_no_cell_crashes_the_reader(cells):
    spec = load_spec(
        {
            "mixtures": {"m": {"balance": "B", "parts": {"A": [0, 100], "B": [0, 100]}}},
            "settings": {"T": {"range": [1, 9], "unit": "K"}},
            "targets": {"y": {"goal": "max"}},
        }
    )
    for cell in cells:
        for name in "ABTy":
            try:
                record = one(spec, {"A": 40, "B": 60, "T": 5, "y": 1} | {name: cell})
            except InputError as error:
                assert "row 1" in str(error) or "column" in str(error)
            else:
                assert all(isinstance(value, float) for value in (record.design | record.results).values())


def test_a_header_unit_is_converted_but_a_skip_is_not(spec):
    rows = [{"Al": 1, "Cr": 2, "Route": "cast", "Temp (°C)": t, "YS [GPa]": 0.345} for t in (900, 0, "RT")]
    reading = read_records(rows, spec)
    assert [record.design["Temp"] for record in reading.records] == [1173.15, 0, 298.15]
    assert reading.records[0].results == {"YS": 345}
    assert any("converted from GPa to MPa" in note for note in reading.notes)


def test_a_difference_of_temperatures_is_not_shifted():
    targets = {"Hysteresis": {"goal": "min", "unit": "K"}, "Ms": {"at_least": 300, "unit": "K"}}
    spec = load_spec({"settings": {"x": {"range": [0, 1]}}, "targets": targets})
    assert one(spec, {"x": 0, "Hysteresis (C)": 20, "Ms (C)": 20}).results == {"Hysteresis": 20, "Ms": 293.15}
    typed = {"x": 0, "Hysteresis": "20 °C", "Ms": "20 °C"}
    assert one(spec, typed).results == {"Hysteresis": 20, "Ms": 293.15}


def test_values_that_fit_only_in_another_unit_are_queried(spec):
    with pytest.raises(InputError, match=r"column 'Temp': .* only as °C.*'Temp \(°C\)' or 'Temp \(K\)'"):
        read_records([RECIPE | {"Temp": t} for t in (550, 600, 700, 800)], spec)
    cold = {"Al": 1, "Cr": 2, "Route": "cast"}
    assert one(spec, cold | {"Temp (K)": 550}).design["Temp"] == 550
    assert one(spec, cold | {"Temp": 760}).design["Temp"] == 760
    assert one(spec, cold | {"Temp": 2000}).design["Temp"] == 2000
    rolled = load_spec(
        {"settings": {"CR": {"range": [0, 95], "step": 5, "unit": "%"}}, "targets": {"y": {"goal": "max"}}}
    )
    with pytest.raises(InputError, match="only as fraction"):
        read_records([{"CR": 0.5}, {"CR": 0.75}], rolled)


@pytest.mark.parametrize(
    "header", ["Cr(%),Fe(%),CR(%),TT,Tt", "cr (%),Fe,CR(%),TT,Tt", "Cr (%),Fe (%),Rolling (%),TT,Tt"]
)
def test_names_that_differ_only_in_case_keep_their_own_columns(header):
    wide = {"range": [0, 100]}
    spec = load_spec(
        {
            "mixtures": {"m": {"parts": {"Cr": [0, 100], "Fe": [0, 100]}}},
            "settings": {"Tt": wide, "TT": wide, "Rolling": wide | {"column": "CR(%)"}},
            "targets": {"y": {"goal": "max"}},
        }
    )
    (record,) = read_records(Upload("a.csv", f"{header}\n30,70,50,1,2".encode()), spec).records
    assert record.design == {"Cr": 30, "Fe": 70, "Rolling": 50, "TT": 1, "Tt": 2}


def test_labels_stay_labels_and_strangers_are_pointed_out(spec):
    reading = read_records([RECIPE | {"Route": route} for route in ("NA", "None", "csat")], spec)
    assert [record.design["Route"] for record in reading.records] == ["NA", "None", "csat"]
    assert "row 3" in reading.notes[0] and "Did you mean 'cast'" in reading.notes[0]


def test_totals_that_miss_by_rounding_are_kept_and_others_are_named(spec):
    assert parts(one(spec, PROCESS | {"Al": 33.3, "Cr": 33.3, "Fe": 33.3})) == [33.3] * 3
    rows = [RECIPE, RECIPE | {"Fe": 60}]
    with pytest.raises(InputError, match="row 2: the parts of alloy do not total 100: they total 90"):
        read_records(rows, spec)
    assert len(read_records(rows, with_mixture(spec, off_total="skip")).records) == 1
    assert parts(one(with_mixture(spec, off_total="keep"), rows[1])) == [10, 20, 60]
    assert sum(parts(one(with_mixture(spec, off_total="rescale"), rows[1]))) == pytest.approx(100)
    with pytest.raises(InputError, match="they total 110"):
        one(spec, PROCESS | {"Al": 50, "Cr": 60, "Fe": "bal"})


def test_fractions_where_percent_is_due_are_converted_or_named(spec):
    assert parts(one(spec, PROCESS | {"Al": 0.1, "Cr": 0.2, "Fe": 0.7})) == [10, 20, 70]
    with pytest.raises(InputError, match="only as fractions"):
        one(spec, PROCESS | {"Al": 0.1, "Cr": 0.2})
    assert parts(one(spec, PROCESS | {"Al (at%)": 0.1, "Cr (at%)": 0.2})) == [0.1, 0.2, 99.7]


def test_weight_percent_is_balanced_by_weight_and_then_converted(spec):
    moles = [5 / 26.9815, 20 / 51.9961, 75 / 55.845]
    record = one(spec, PROCESS | {"Al (wt.%)": 5, "Cr (wt%)": 20})
    assert parts(record) == pytest.approx([100 * mole / sum(moles) for mole in moles], abs=1e-3)
    with pytest.raises(InputError, match="in two units"):
        one(spec, PROCESS | {"Al (at%)": 5, "Cr (wt%)": 20})
    assert parts(one(spec, PROCESS | {"Al (g)": 0.5, "Cr (mg)": 2000, "Fe (g)": 7.5})) == pytest.approx(
        parts(record)
    )


def test_a_part_with_no_column_is_absent_only_if_the_total_proves_it(spec):
    assert parts(one(spec, PROCESS | {"Cr": 20, "Fe": 80})) == [0, 20, 80]
    with pytest.raises(InputError, match="no column for 'Al'"):
        one(spec, PROCESS | {"Cr": 20, "Aluminium": 5, "YS": 1})


def test_an_amount_that_is_not_known_stays_unknown_and_so_does_a_balance_that_hangs_on_it(spec):
    assert parts(one(spec, PROCESS | {"Al": "<40 ppm", "Cr": 20})) == [None, 20, 80]
    assert parts(one(spec, PROCESS | {"Al": "5 - 15", "Cr": 20})) == [None, 20, None]
    assert parts(one(spec, PROCESS | {"Al": "n/a", "Cr": 20, "Fe": 80})) == [0, 20, 80]


def test_formulas_stand_in_for_parts_and_other_alloys_are_left_out(spec):
    reading = read_records(
        [PROCESS | {"Formula": text} for text in ("Al0.5CrFe", "CoCrFe", "(CrFe)98Al2")], spec
    )
    assert [parts(record) for record in reading.records] == [[20, 40, 40], [2, 49, 49]]
    assert "row 2: left out" in reading.notes[0]
    assert len(read_records([RECIPE, RECIPE | {"Fe": 40, "Ni": 30, "YS": 1}], spec).records) == 1
    with pytest.raises(InputError, match="row 1, column 'Formula': 'AlXx2' is not a chemical formula"):
        one(spec, PROCESS | {"Formula": "AlXx2"})
    with pytest.raises(InputError, match="by weight or by atoms"):
        one(spec, PROCESS | {"Alloy": "Fe-20Cr-5Al"})
    assert parts(one(with_mixture(spec, unit="wt%"), PROCESS | {"Alloy": "Fe-20Cr-5Al"})) == [5, 20, 75]


def test_a_known_id_needs_no_recipe_and_its_blanks_stay_blank(spec):
    known = {"recipe_of": {"A-1": RECIPE}.get}
    record = one(spec, {"id": "A-1", "Temp": None, "Al": None, "YS": 300}, **known)
    assert (record.design, record.results) == ({}, {"YS": 300})
    assert parts(one(spec, {"id": "A-1", "Cr": 20.4}, **known)) == [10, 20.4, 69.6]
    assert one(spec, {"id": "mine", "YS": 300}, labels={"mine"}).design == {}
    with pytest.raises(InputError, match="row 1, column 'id': the id 'A-2' is not known"):
        one(spec, {"id": "A-2", "YS": 300}, **known)


def test_blank_steps_were_skipped_together_or_are_unknown():
    settings = {
        "T": {"range": [700, 900], "skip": 0},
        "t": {"values": [1, 2], "skip": 0, "skip_with": "T"},
        "x": {"range": [0, 1]},
        "test": {"fixed": 25},
    }
    spec = load_spec({"settings": settings, "targets": {"y": {"goal": "max"}}})
    reading = read_records([{"x": 1, "T": None, "t": None}, {"x": 1, "T": 800}], spec)
    assert [record.design for record in reading.records] == [
        {"x": 1, "T": 0, "t": 0, "test": 25},
        {"x": 1, "T": 800, "test": 25},
    ]
    assert reading.notes == ["table, row 2: no value for t, which stays unknown."]


def test_rows_in_memory_load_no_heavy_library(spec):
    script = (
        "import sys; from nextbatch.sheets import read_records\n"
        "from nextbatch.spec.file import load_spec\n"
        f"read_records([{RECIPE | {'YS': 1}}], load_spec({spec_dict(spec)}))\n"
        "print({'pandas', 'numba', 'pymatgen', 'pint'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "set()\n"


def test_a_status_that_is_not_ours_is_named(spec):
    reading = read_records([RECIPE | {"YS": 1, "El": 2, "status": word} for word in ("OK", "binned")], spec)
    assert [record.status for record in reading.records] == ["done", None]
    assert "row 2: the status ('binned') was passed over" in reading.notes[0]
