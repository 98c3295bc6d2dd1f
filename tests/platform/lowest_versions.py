"""Runs the tests at the lowest version that pyproject.toml allows of each library.

python tests/platform/lowest_versions.py FOLDER [arguments of pytest]
"""

import os
import re
import subprocess
import sys
import tomllib
import venv
from pathlib import Path

ROOT = Path(__file__).parents[2]


def lowest():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = [each for extra in project["optional-dependencies"].values() for each in extra]
    bounds = (re.match(r"([\w-]+)(?:\[.*\])?>=([\d.]+)", each) for each in project["dependencies"] + extras)
    return [f"{bound[1]}=={bound[2]}" for bound in bounds if bound]


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    folder = Path(sys.argv[1]).resolve()
    venv.create(folder, with_pip=True, symlinks=os.name == "posix")
    python = folder / ("bin" if os.name == "posix" else "Scripts") / "python"
    subprocess.run([python, "-m", "pip", "install", "-q", "-e", f"{ROOT}[dev]", *lowest()], check=True)
    sys.exit(subprocess.run([python, "-m", "pytest", "-q", *sys.argv[2:]], cwd=ROOT).returncode)
