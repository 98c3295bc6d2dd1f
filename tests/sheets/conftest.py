import pytest
import xlsxwriter

from nextbatch.spec.file import load_spec


@pytest.fixture
def spec():
    return load_spec(
        {
            "mixtures": {
                "alloy": {
                    "unit": "at%",
                    "balance": "Fe",
                    "parts": {"Al": [0, 20], "Cr": [0, 40], "Fe": [0, 90]},
                }
            },
            "settings": {
                "Temp": {"range": [773, 1373], "step": 25, "unit": "K", "skip": 0},
                "Route": {"choices": ["cast", "forgé", "NA", "None", "=1+1"]},
            },
            "targets": {"YS": {"goal": "max", "unit": "MPa"}, "El": {"at_least": 10, "unit": "%"}},
        }
    )


@pytest.fixture
def workbook(tmp_path):
    """Writes sheets of rows. `then(book, sheet)` adds to the first sheet what plain rows cannot say."""

    def write(sheets, then=None):
        path = tmp_path / "lab.xlsx"
        with xlsxwriter.Workbook(path) as book:
            for title, rows in sheets.items():
                sheet = book.add_worksheet(title)
                for number, row in enumerate(rows):
                    sheet.write_row(number, 0, row)
            if then:
                then(book, book.worksheets()[0])
        return path

    return write
