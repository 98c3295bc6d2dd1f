import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

ROOT = Path(__file__).parents[2]
# Each of these comes in the one version that a declared library names.
PARTS_OF_OTHERS = {"pydantic_core", "distributed"}


def imported(file):
    for node in ast.walk(ast.parse(file.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module


def plain(requirement):
    return re.match(r"[\w-]+", requirement)[0].lower().replace("_", "-")


def test_every_library_that_the_source_imports_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = [
        each for name, extra in project["optional-dependencies"].items() if name != "dev" for each in extra
    ]
    declared, makers = {*map(plain, project["dependencies"] + extras)}, packages_distributions()
    modules = {name.split(".")[0] for file in ROOT.glob("src/**/*.py") for name in imported(file)}
    libraries = modules - sys.stdlib_module_names - PARTS_OF_OTHERS - {"nextbatch"}
    assert "numpy" in libraries
    assert not {name for name in libraries if declared.isdisjoint(map(plain, makers.get(name, [name])))}
