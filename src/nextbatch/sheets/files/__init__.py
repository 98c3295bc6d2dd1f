"""From text files, workbooks and Python objects to grids of cells."""
