"""Fills in a batch's workbook with simulated results, so that the guides can be followed without a lab.

python examples/fill_in.py reaction plate.xlsx
"""

import re
import runpy
import sys
from pathlib import Path

import openpyxl

example, workbook = sys.argv[1:]
[script] = Path(__file__).with_name(example).glob("*.py")
simulated_lab = runpy.run_path(str(script))["simulated_lab"]

book = openpyxl.load_workbook(workbook)
header, *rows = book.active.rows
names = [re.sub(r" \(.*\)$", "", cell.value) for cell in header]
for row in rows:
    # The first column of each name is the recipe's. Later ones, such as `Fe (g)`, are for weighing.
    cells = {name: row[names.index(name)] for name in names}
    for name, result in simulated_lab({name: cell.value for name, cell in cells.items()}).items():
        cells[name].value = result
book.save(workbook)
print(f"Wrote simulated results into {len(rows)} rows of {workbook}.")
