import io
import shutil
import subprocess

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nextbatch import InputError
from nextbatch.limits import MAX_NUMBER
from nextbatch.sheets import Upload, read_records, table_bytes, write_table
from nextbatch.spec.file import load_spec

DESIGN = {"Al": 0.1 + 0.2, "Cr": 20.125, "Fe": 79.575, "Temp": 0.0, "Route": "=1+1"}
ROW = {"id": "KQ-007", **DESIGN, "YS": -5.2, "El": "1.234 ± 0.5", "note": "<script>; 'a', \"b\"\nc"}
OURS = {"YS_pred": 1.0, "YS_sd": 2.0, "p_success": 0.5, "Fe (wt%)": 81.0, "Fe (g)": 8.1, "proposed_by": "bo"}


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_our_own_files_read_back_exactly(suffix, spec, tmp_path):
    write_table(tmp_path / f"batch{suffix}", spec, [*ROW, *OURS], [ROW | OURS])
    reading = read_records(tmp_path / f"batch{suffix}", spec)
    (record,) = reading.records
    assert (record.id, record.design, record.note) == (ROW["id"], DESIGN, ROW["note"])
    assert (record.results, record.noise, reading.notes) == ({"YS": -5.2, "El": 1.234}, {"El": 0.5}, [])


@given(
    st.floats(-MAX_NUMBER, MAX_NUMBER),
    st.text("=+-@'\",;|\t\né1 ", min_size=1).map(str.strip).filter(bool),
    st.sampled_from([".csv", ".xlsx"]),
)
def test_any_number_and_any_note_survive(number, note, suffix):
    spec = load_spec({"settings": {"x": {"range": [0, 1]}}, "targets": {"y": {"goal": "max"}}})
    content = table_bytes(suffix, spec, ["x", "y", "note"], [{"x": 1, "y": number, "note": note}])
    (record,) = read_records(Upload("a", content), spec).records
    assert (record.results["y"], record.note) == (number, note)


def test_text_is_never_a_formula_and_numbers_stay_numbers(spec, tmp_path, capsys):
    write_table("-", spec, ["Route", "YS", "YS_sd"], [ROW])
    assert capsys.readouterr().out == "Route,YS (MPa),YS_sd (MPa)\n'=1+1,-5.2,\n"
    write_table(tmp_path / "a.xlsx", spec, ["Route", "YS"], [ROW])
    cells = openpyxl.load_workbook(tmp_path / "a.xlsx").active[2]
    assert [(cell.value, cell.data_type) for cell in cells] == [("=1+1", "s"), (-5.2, "n")]


def test_a_write_that_fails_leaves_the_old_file(spec, tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    path = tmp_path / "batch.csv"
    path.write_text("results")
    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(OSError, match=r"batch.csv.*No space left"):
        write_table(path, spec, list(ROW), [ROW])
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("batch.csv", "results")]


@pytest.mark.parametrize("name", ["batch.txt", "absent/batch.csv"])
def test_a_path_that_cannot_be_written_is_bad_input(name, spec, tmp_path):
    with pytest.raises(InputError, match="batch"):
        write_table(tmp_path / name, spec, list(ROW), [ROW])


@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")
def test_a_sheet_that_libreoffice_has_saved_reads_the_same(spec, tmp_path):
    write_table(tmp_path / "batch.xlsx", spec, list(ROW), [ROW])
    book = openpyxl.load_workbook(tmp_path / "batch.xlsx")
    book.active["H2"], book.active["H2"].number_format = 0.125, "0.0%"
    book.active["F2"].data_type = "s"
    book.save(tmp_path / "batch.xlsx")
    for suffix in ("ods", "xls", "xlsx"):
        profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
        command = [
            "soffice",
            profile,
            "--headless",
            "--convert-to",
            suffix,
            "--outdir",
            "saved",
            "batch.xlsx",
        ]
        subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
        (record,) = read_records(tmp_path / "saved" / f"batch.{suffix}", spec).records
        assert (record.id, record.results) == (ROW["id"], {"YS": -5.2, "El": 12.5})
        assert record.design == pytest.approx(DESIGN)


def test_standard_output_is_utf8_whatever_the_locale(spec, monkeypatch):
    monkeypatch.setattr("sys.stdout", output := io.TextIOWrapper(io.BytesIO(), "ascii"))
    write_table("-", spec, ["El"], [ROW])
    assert output.buffer.getvalue().decode() == "El (%)\n1.234 ± 0.5\n"


def test_a_workbook_shows_predictions_to_three_digits_and_keeps_all(spec, tmp_path):
    row = {"Al": 1.23456, "YS_pred": 1452.1256, "YS_sd": 6.69264, "p_meets": 0.99321}
    write_table(tmp_path / "a.xlsx", spec, list(row), [row])
    cells = openpyxl.load_workbook(tmp_path / "a.xlsx").active[2]
    assert [cell.number_format for cell in cells] == ["General", "0", "0.00", "0.000"]
    assert [cell.value for cell in cells] == list(row.values())


def test_a_setting_that_is_named_like_a_prediction_is_shown_whole():
    spec = load_spec({"settings": {"size_sd": {"range": [1, 20]}}, "targets": {"y": {"goal": "max"}}})
    content = table_bytes(".xlsx", spec, ["size_sd"], [{"size_sd": 12.25}])
    assert openpyxl.load_workbook(io.BytesIO(content)).active["A2"].number_format == "General"
