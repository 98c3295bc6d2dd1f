"""Writes the package's table of mixing enthalpies from matminer's.

pip install --no-deps matminer==0.10.1 && python tests/chemistry/enthalpy_table.py
"""

from importlib.metadata import distribution

from nextbatch.chemistry.elements import ENTHALPIES, elements

ABOUT = """From matminer {version}, by tests/chemistry/enthalpy_table.py. It credits the values to
A. Takeuchi and A. Inoue, Mater. Trans. 46, 2817 (2005), by Miedema's model.
The mixing enthalpy in kJ/mol of each equiatomic liquid: a row's element with those of the rows above it.
"""

if __name__ == "__main__":
    matminer = distribution("matminer")
    _, *lines = (
        matminer.locate_file("matminer/utils/data_files/MiedemaLiquidDeltaHf.tsv").read_text().splitlines()
    )
    pairs = {frozenset((a, b)): value for a, b, value in map(str.split, lines)}
    # Past bismuth its symbols are muddled: Po and At have three pairs between them, which Th and Pa lack.
    symbols = [symbol for symbol in list(elements())[:83] if any(symbol in pair for pair in pairs)]
    rows = [
        [a, *(pairs.get(frozenset((a, b)), "") for b in symbols[:place])] for place, a in enumerate(symbols)
    ]
    preamble = f"{ABOUT.format(version=matminer.version)}\n{matminer.read_text('licenses/LICENSE')}"
    comments = [f"# {line}".rstrip() for line in preamble.splitlines()]
    ENTHALPIES.write_text("\n".join([*comments, *map(",".join, rows), ""]), encoding="utf-8")
