"""One simulated table, saved and typed in many ways, must always give the same records."""

import io
import re
import unicodedata
import zipfile

import openpyxl
import pandas as pd
import pytest

from nextbatch import InputError, limits
from nextbatch.sheets import Upload, read_records

HEADER = "Al (at%),Cr (at%),Fe (at%),Temp (K),Route,YS (MPa),El (%)"
BODY = "10.5,30,59.5,1100,cast,1250.5,12.5\n0,25.5,74.5,950,forgé,980,8.125\n5.25,20,74.75,0,NA,1410,\n"
CLEAN = f"{HEADER}\n{BODY}"
EXPECTED = [
    ({"Al": 10.5, "Cr": 30, "Fe": 59.5, "Temp": 1100, "Route": "cast"}, {"YS": 1250.5, "El": 12.5}),
    ({"Al": 0, "Cr": 25.5, "Fe": 74.5, "Temp": 950, "Route": "forgé"}, {"YS": 980, "El": 8.125}),
    ({"Al": 5.25, "Cr": 20, "Fe": 74.75, "Temp": 0, "Route": "NA"}, {"YS": 1410}),
]
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
ROWS = [HEADER.split(","), *([*d.values(), r["YS"], r.get("El")] for d, r in EXPECTED)]


def read(text, spec, encoding="utf-8", **options):
    return read_records(Upload("lab.csv", text.encode(encoding)), spec, **options)


def content(reading):
    return [(record.design, record.results) for record in reading.records]


def each_line(change):
    return "\n".join(map(change, CLEAN.splitlines()))


FORMS = {
    "clean": CLEAN,
    "windows line ends": CLEAN.replace("\n", "\r\n"),
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons with points": CLEAN.replace(",", ";"),
    "decimal commas": GERMAN,
    "decimal commas under a title": f"Lab 3, March\n{GERMAN}",
    "thousands points": GERMAN.replace("1250,5", "1.250,5").replace("1410", "1.410").replace("1100", "1.100"),
    "thousands spaces": GERMAN.replace("1250", "1\xa0250").replace("1410", "1 410"),
    "thousands commas": CLEAN.replace("1250.5", '"1,250.5"').replace("1410", '"1,410"'),
    "declared separator": f"sep=;\n{GERMAN}",
    "spaces after commas": CLEAN.replace(",", ", "),
    "markdown": each_line(lambda line: f"| {line.replace(',', ' | ')} |").replace(
        "\n", "\n" + "|---" * 7 + "|\n", 1
    ),
    "code fence": f"```csv\n{CLEAN}```\n",
    "title and details": f"Alloys of 2026\nOperator:,Kim\nTemp,21\n\n{CLEAN}",
    "empty rows": CLEAN.replace("\n", "\n,,,,,,\n \n"),
    "trailing separators": each_line(lambda line: line + ","),
    "reversed columns": each_line(lambda line: ",".join(line.split(",")[::-1])),
    "extra columns": each_line(lambda line: f"7,{line},x").replace("7,Al", "Number,Al"),
    "totals and a footnote": f"{CLEAN}Mean,25,70,683,,1213,10\nMax,30,75,1100,,1410,12.5\n* tested twice\n",
    "header repeated": CLEAN.replace("\n0,", f"\n{HEADER}\n0,"),
    "upper case header": HEADER.upper() + "\n" + BODY,
    "bare names": "Al,Cr,Fe,Temp,Route,YS,El\n" + BODY,
    "other ways to give units": 'Al at.%,at% Cr,Fe [at. %],Temp / K,Route,"YS, Mpa",El_%\n' + BODY,
    "row of units": "Al,Cr,Fe,Temp,Route,YS,El\nat%,at%,at%,K,,MPa,%\n" + BODY,
    "groups over names": "Composition (at%),,,Process,,YS (MPa),El (%)\nAl,Cr,Fe,Temp,Route,,\n" + BODY,
    "groups, names and units": "Mix,,,Process,,Tests,\nAl,Cr,Fe,Temp,Route,YS,El\n,,,(K),,(MPa),(%)\n" + BODY,
    "row of other units": "Al,Cr,Fe,Temp,Route,YS,El\n%,%,%,K,-,GPa,fraction\n"
    + BODY.replace("1250.5,12.5", "1.2505,0.125")
    .replace("980,8.125", "0.98,0.08125")
    .replace("1410", "1.41"),
    "title with units of its own": "Effect of 5 wt% Al under pressure (GPa)\nAl,Cr,Fe,Temp,Route,YS,El\n"
    + BODY,
    "lined up with spaces": "# Tensile rig, bay 2\nAl Cr Fe Temp Route YS El\n" + BODY.replace(",", "   "),
    "names over remarks": "Al,Cr,Fe,Temp,Route,YS,El\n,,,,,mean,mean\n" + BODY,
    "balance marked": re.sub(r"59\.5|74\.75|74\.5", "bal.", CLEAN),
    "balance omitted": each_line(lambda line: ",".join(line.split(",")[:2] + line.split(",")[3:])),
    "dashes and blanks for nothing": CLEAN.replace("\n0,", "\n-,").replace(",0,NA", ",,NA"),
    "units in cells": CLEAN.replace("1250.5", "1.2505 GPa").replace("12.5", "12.5 %").replace("950", "950K"),
    "other spellings of labels": CLEAN.replace("cast", " CAST. "),
    "decomposed accents": unicodedata.normalize("NFD", CLEAN),
    "full-width digits": CLEAN.replace("980", "９８０"),
    "powers of ten": CLEAN.replace("980", "9.8×10²").replace("1410", "1.410E+03"),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_csv_reads_alike(form, spec):
    assert content(read(FORMS[form], spec)) == EXPECTED


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_encodings_keep_degrees_and_plus_minus(encoding, spec):
    text = "Al,Cr,Temp (°C),Route,YS\n1,2,900,forgé,345 ± 14\n"
    (record,) = read(text, spec, encoding).records
    assert (record.design["Temp"], record.design["Route"], record.noise) == (1173.15, "forgé", {"YS": 14})


@pytest.mark.parametrize(
    ("encoding", "note"),
    [("gbk", "试样在轧制时开裂"), ("cp932", "圧延中に割れた"), ("cp1251", "Образец треснул")],
)
def test_other_code_pages_are_read_when_named(encoding, note, spec):
    file = Upload("lab.csv", f"Al,Cr,Temp,Route,note\n1,2,900,cast,{note}\n".encode(encoding))
    assert "--encoding" in read_records(file, spec).notes[0]
    reading = read_records(file, spec, encoding=encoding)
    assert (reading.records[0].note, reading.notes) == (note, [])


REFUSED = {
    "": "lab.csv: the file is empty",
    CLEAN.replace("950", "9S0"): r"lab.csv, row 3, column 'Temp \(K\)': '9S0' is not a number",
    CLEAN.replace("Temp", "Tempe"): "no column for 'Temp'. Did you mean 'Tempe'",
    CLEAN.replace("YS", "Y.S").replace("El ", "Elong "): "no column for 'YS'",
    CLEAN.replace("El (%)", "YS (MPa)"): r"\(column 6\) and .* \(column 7\) each fit 'YS'",
    CLEAN.replace("MPa", "HV"): r"column 'YS \(HV\)': 'HV' cannot be converted to MPa",
    CLEAN.replace("980,", "980,5,"): "row 3: the row has 8 cells, but the table has 7 columns",
    CLEAN.replace("forgé", '"forgé'): "row 3: a quotation mark is not closed",
    'Al,Cr,Temp,Route,YS\n1,2,900,cast,"1,250"\n': "row 2, column 'YS': '1,250' may mean 1.25 or 1250",
    "Al;Cr;Temp;Route;YS\n1;2;900;cast;1.250\n": "may mean 1.25 or 1250",
    CLEAN + "Cr (at%),Al (at%),Fe (at%),Temp (K),Route,YS (MPa),El (%)\n": "row 5: a second table",
    CLEAN + ",,,,,1213,\n": "row 5: there is a result, but no recipe",
    BODY: r"no row names a column .* header = \[",
    "<html><table>": "web page",
    "PK\x03\x04 and then nothing": "not a readable workbook",
}


def test_an_encrypted_workbook_is_refused_with_a_word_on_passwords(spec):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("content.xml", b"\x01\x02")
        entry = "<manifest:file-entry><manifest:encryption-data></manifest:encryption-data>"
        archive.writestr("META-INF/manifest.xml", f"{entry}</manifest:file-entry>")
    with pytest.raises(InputError, match="password"):
        read_records(Upload("locked.ods", content.getvalue()), spec)


@pytest.mark.parametrize(("text", "message"), REFUSED.items(), ids=REFUSED.values())
def test_refusals_name_the_place_and_the_cause(text, message, spec):
    with pytest.raises(InputError, match=message):
        read(text, spec)


def test_missing_files_and_things_that_are_no_table_are_bad_input(spec, tmp_path):
    for source in (
        tmp_path / "absent.csv",
        tmp_path,
        5,
        [[1, 2]],
        Upload("a.png", b"\x89PNG\r\n\x1a\n\0\0\0\r"),
    ):
        with pytest.raises(InputError):
            read_records(source, spec)


def test_a_table_with_no_header_takes_the_one_in_the_spec(spec):
    spec = spec.model_copy(update={"header": HEADER.split(",")})
    assert content(read(BODY, spec)) == content(read(FORMS["reversed columns"], spec)) == EXPECTED


@pytest.mark.parametrize(
    "header",
    [
        "Composition (wt%),,Process,,\nAl,Cr,Temp (C),Route,YS",
        "Al,Cr,Temp,Route,YS\nwt%,wt%,C,,MPa",
        "Given in wt.%\nAl,Cr,Temp_C,Route,YS",
    ],
)
def test_a_unit_counts_in_whichever_header_row_it_stands(header, spec):
    (record,) = read(f"{header}\n5,20,900,cast,300\n", spec).records
    assert (record.design["Al"], record.design["Temp"]) == (pytest.approx(9.69, abs=0.01), 1173.15)


@pytest.mark.parametrize("row", ["A-1,failed,m", "A-1,,m", "A-1,cracked,"])
def test_a_first_row_without_numbers_is_not_taken_for_units(row, spec):
    reading = read(f"id,YS,note\n{row}\nA-2,300,4\n", spec, recipe_of=lambda _: EXPECTED[0][0])
    assert [record.id for record in reading.records] == ["A-1", "A-2"]


def test_rows_are_numbered_as_a_spreadsheet_shows_them(spec):
    assert [record.row for record in read(FORMS["title and details"], spec).records] == [6, 7, 8]


def test_where_keeps_rows_by_text_or_by_number(spec):
    assert content(read(CLEAN, spec, where={"route": "CAST"})) == EXPECTED[:1]
    assert content(read(CLEAN, spec, where={"Temp (K)": "950.0"})) == EXPECTED[1:2]
    with pytest.raises(InputError, match=r"no row has 'rolled' in column 'Route'. It holds 'cast'"):
        read(CLEAN, spec, where={"Route": "rolled"})


def test_frames_and_dicts_read_like_files(spec):
    frame = pd.DataFrame(ROWS[1:], columns=ROWS[0])
    titled = pd.read_csv(io.StringIO(f"Alloys,,,,,,\n{CLEAN}"), keep_default_na=False)
    for source in (
        frame,
        frame.convert_dtypes(),
        frame.set_index("Route"),
        frame.to_dict("records"),
        frame.to_dict("list"),
        titled,
    ):
        assert content(read_records(source, spec)) == EXPECTED


def test_the_sheet_that_fits_is_found(spec, workbook):
    path = workbook({"Read me": [["YS", "yield strength"]], "Data": [[], *([None, *row] for row in ROWS)]})
    assert content(read_records(path, spec)) == EXPECTED


def test_two_sheets_of_results_are_never_chosen_between_in_silence(spec, workbook):
    path = workbook({"March": ROWS, "April": [row[:-1] for row in ROWS[:2]]})
    with pytest.raises(InputError, match="'April' could as well be meant"):
        read_records(path, spec)
    assert len(read_records(path, spec, sheet="april").records) == 1
    with pytest.raises(InputError, match=r"no sheet 'Aprl'. Did you mean 'April'"):
        read_records(path, spec, sheet="Aprl")


def test_a_recipe_merged_over_its_replicates_belongs_to_each(spec, workbook):
    def merge(book, sheet):
        for column, cell in enumerate(ROWS[1][:5]):
            sheet.merge_range(1, column, 2, column, cell)

    path = workbook({"Data": [ROWS[0], [None] * 5 + [300], [None] * 5 + [310]]}, merge)
    assert content(read_records(path, spec)) == [(EXPECTED[0][0], {"YS": ys}) for ys in (300, 310)]


def test_cells_are_read_as_the_workbook_shows_them(spec, workbook):
    def restyle(book, sheet):
        sheet.write_number("G2", 0.125, book.add_format({"num_format": "0.0%"}))
        sheet.write_number("F3", 46027, book.add_format({"num_format": "d-mmm"}))  # "5-1", as Excel takes it.
        sheet.write_formula("F4", "=1/0", None, "#DIV/0!")

    first, second, third = read_records(workbook({"Data": ROWS}, restyle), spec).records
    assert first.results["El"] == 12.5
    assert "YS" in second.unread and "YS" not in second.results
    assert third.unread["YS"] == ("#DIV/0!", "error")


def test_a_formula_that_was_never_calculated_is_not_taken_for_a_blank(spec, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(ROWS[0])
    book.active.append([*ROWS[1][:5], "=600*2", 5])
    book.save(tmp_path / "script.xlsx")
    assert read_records(tmp_path / "script.xlsx", spec).records[0].unread["YS"].kind == "error"


def test_input_past_a_limit_is_refused(spec, workbook, tmp_path):
    large = tmp_path / "large.csv"
    with large.open("wb") as file:
        file.truncate(limits.MAX_FILE_BYTES + 1)
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("xl/worksheets/sheet1.xml", "")
        archive.infolist()[0].file_size = limits.MAX_UNPACKED_BYTES + 1
    for source, message in [
        (large, "larger than the limit of 100 MB"),
        (Upload("packed.xlsx", packed.getvalue()), "unpacked workbook is larger"),
        (Upload("long.csv", b"Al,Cr\n" + b"1,2\n" * limits.MAX_ROWS), "200,000 rows"),
        (Upload("wide.csv", b"a," * limits.MAX_COLUMNS + b"a\n"), "2,000 columns"),
        (workbook({"Data": ROWS}, lambda _, sheet: sheet.write("ZZ1000000", "x")), "stray cell"),
    ]:
        with pytest.raises(InputError, match=message):
            read_records(source, spec)
