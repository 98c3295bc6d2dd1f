"""Layouts that labs keep, and files that are easily misread. All tables are made up."""

import pytest

from nextbatch import InputError
from nextbatch.chemistry.units import conversion
from nextbatch.sheets import Upload, draft, read_records
from nextbatch.spec.file import load_spec

PRESS = load_spec(
    {
        "settings": {"Load": {"range": [1, 90], "unit": "kN"}, "Hold": {"range": [1, 9], "unit": "h"}},
        "targets": {"HV": {"goal": "max"}, "UTS": {"at_least": 1, "unit": "MPa"}},
    }
)


def alloy(**keys):
    parts = {"Zn": [0, 40], "Sn": [0, 20], "Cu": [50, 100]}
    mixture = {"unit": "wt%", "balance": "Cu", "parts": parts, **keys}
    return load_spec({"mixtures": {"brass": mixture}, "targets": {"HV": {"goal": "max"}}})


def read(text, spec=PRESS, **options):
    return read_records(Upload("lab.csv", text.replace(" | ", "\n").encode()), spec, **options)


def results(reading, name="UTS"):
    return [record.results.get(name) for record in reading.records]


@pytest.mark.parametrize(
    ("separator", "cell"), [(";", "1,340"), (";", "1.340"), ("\t", "1.340"), (",", '"1,340"')]
)
def test_thousands_among_hundreds_are_thousands(separator, cell):
    rows = [["Load", "Hold", "UTS"], ["1", "1", "720"], ["2", "1", cell], ["3", "1", "910"]]
    assert results(read(" | ".join(map(separator.join, rows)))) == [720, 1340, 910]


def test_thousands_are_refused_where_other_columns_have_that_decimal_mark():
    with pytest.raises(InputError, match=r"row 3, column 'UTS': '1,340' may mean 1.34 or 1340"):
        read("Load;Hold;UTS | 1;1,5;720 | 2;1;1,340")
    assert results(read("Load;Hold;UTS | 1;1;2 | 2;1;1,340")) == [2, 1.34]
    assert results(read("Load,Hold,UTS | 1,1,720 | 2,1,1.345")) == [720, 1.345]


@pytest.mark.parametrize(
    "header",
    [
        "UTS 1,UTS 2,UTS 3",
        "UTS,UTS 2,UTS 3",
        "UTS,UTS.1,UTS.2",
        "UTS_rep1,UTS_rep2,UTS_rep3",
        "UTS a,UTS b,UTS c",
        "UTS (1),UTS (2),UTS (3)",
        "UTS #1 (MPa),UTS #2 (MPa),UTS #3 (MPa)",
        "UTS (MPa),, | ,,1,2,3",
        "UTS (MPa),, | ,,1.0,2.0,3.0",
        "UTS (MPa),, | ,,Run 1,Run 2,Run 3",
    ],
)
def test_replicates_side_by_side_are_each_an_experiment(header):
    reading = read(f"Load,Hold,{header} | 10,1,300,310,320 | 20,2,,410,failed")
    assert results(reading) == [300, 310, 320, 410, None] and reading.records[-1].failed
    assert [record.design["Load"] for record in reading.records] == [10, 10, 10, 20, 20]


def test_replicates_share_their_unit_and_a_mean_beside_them_is_taken_alone():
    assert results(read("Load,Hold,UTS (GPa),, | ,,1,2,3 | 10,1,0.3,0.4,0.5")) == [300, 400, 500]
    assert results(read("Load,Hold,UTS 1,UTS 2,UTS | 10,1,300,310,305")) == [305]
    with pytest.raises(InputError, match="no column for"):  # These are ages.
        read("Load,Hold,UTS 7,UTS 28 | 10,1,300,310")


def test_a_transposed_table_is_read():
    reading = read("Pressing trials | Sample,,P1,P2 | Load,kN,10,20 | Hold,min,60,120 | UTS,MPa,300,310")
    assert [(each.id, each.design["Hold"], each.results["UTS"]) for each in reading.records] == [
        ("P1", 1, 300),
        ("P2", 2, 310),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "Zn,Sn,Pb,Cu,HV | 30,1,0,bal.,90 | 30,1,8,bal.,70",
        "Zn,Sn,Pb,Cu,HV | 30,1,0.02,69,90 | 30,1,2,67,70",
        "Zn,Sn,HV,Pb | 30,1,90, | 30,1,70,3",
        "Zn (g),Sn (g),Pb (g),Cu (g),HV | 3,1,0,6,90 | 3,1,1,6,70",
    ],
)
def test_a_row_with_an_element_outside_the_spec_is_left_out(text):
    reading = read(text, alloy())
    assert results(reading, "HV") == [90] and "row 3" in reading.left_out[0] and "'Pb" in reading.left_out[0]
    assert results(read(text, alloy(off_total="keep")), "HV") == [90, 70]


def test_a_power_or_a_roughness_is_no_element():
    assert len(read("Zn,Sn,HV,P,Ra | 30,1,90,50,2 | 20,1,70,80,3", alloy()).records) == 2


def test_fractions_beside_a_balance_are_queried():
    with pytest.raises(InputError, match="only as fractions"):
        read("Zn,Sn,HV | 0.3,0.02,90 | 0.15,0.1,80", alloy())


@pytest.mark.parametrize("unit", ["g", "phr"])
def test_amounts_by_weight_become_shares(unit):
    (record,) = read(f"Cu ({unit}),Zn ({unit}),Sn ({unit}),HV | 100,20,5,90", alloy()).records
    assert record.design == {"Cu": 80, "Zn": 16, "Sn": 4}
    with pytest.raises(InputError, match="no column for 'Cu'"):
        read(f"Zn ({unit}),Sn ({unit}),HV | 20,5,90", alloy())


def test_stray_quotation_marks_swallow_no_rows():
    with pytest.raises(InputError, match=r"row 2: the quotation mark before 'bent' makes one cell"):
        read('Load,Hold,UTS,note | 1,1,300,"bent | 2,1,310,rod of 2" | 3,1,320,')
    assert len(read('Load,Hold,UTS,note | 1,1,300,"bent, then | cut in 2, 3" | 2,1,310,').records) == 2


def test_windows_1252_is_read_as_such_and_said_to_be():
    file = Upload("lab.csv", "T °C;Fläche mm²;Größe µm\n20;1;5,1\n40;2;6,7\n".encode("cp1252"))
    found = draft(file)
    assert [column.header for column in found.columns] == ["T °C", "Fläche mm²", "Größe µm"]
    assert "Windows-1252" in found.notes[0]
    for encoding, cause in [("utf-8", "neither text in utf-8"), ("klingon", "not an encoding")]:
        with pytest.raises(InputError, match=cause):
            draft(file, encoding=encoding)


@pytest.mark.parametrize(
    ("source", "target", "factor"),
    [
        ("uM", "mM", 1e-3),
        ("µM", "nM", 1e3),
        ("mmol/L", "M", 1e-3),
        ("pA", "nA", 1e-3),
        ("mF", "F", 1e-3),
        ("MPA", "MPa", 1),
    ],
)
def test_molar_and_electrical_units_convert(source, target, factor):
    assert conversion(source, target)(1) == pytest.approx(factor)


@pytest.mark.parametrize(
    "units", [("uM", "μm"), ("nM", "nm"), ("mM", "mm"), ("pA", "Pa"), ("mS", "ms"), ("mM/s", "mm/s")]
)
def test_the_case_of_a_unit_matters(units):
    assert conversion(*units) is conversion(*reversed(units)) is None


def test_a_draft_keeps_units_as_they_are_meant():
    file = Upload("lab.csv", b"Rate (C),Temp (C),Salt (uM),Leak (pA)\n1,20,10,5.1\n2,40,20,6.7\n")
    data = draft(file).data
    units = [entry["unit"] for entry in (data["spec"]["settings"] | data["targets"]).values()]
    assert units == ["C", "°C", "μM", "pA"]
