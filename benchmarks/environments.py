"""The peers' virtual environments, made on first use from the files in requirements/."""

import os
import subprocess
import sys
import tomllib
import venv
from pathlib import Path

ROOT = Path(__file__).parent.parent
ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")


def python(name):
    folder = ROOT / f".venv-{name}"
    interpreter = folder / "bin" / "python"
    wanted = ROOT / "benchmarks" / "requirements" / f"{name}.txt"
    installed = folder / "installed.txt"
    stamp = wanted.read_text()
    if "-e ." in stamp:  # Then nextbatch's own dependencies count too.
        stamp += "\n".join(tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"])
    if not installed.exists() or installed.read_text() != stamp:
        if not interpreter.exists():
            venv.create(folder, with_pip=True, symlinks=True)
        subprocess.run([interpreter, "-m", "pip", "install", "--quiet", "-r", wanted], cwd=ROOT, check=True)
        installed.write_text(stamp)
    return interpreter


def run_module(name, module, *arguments):
    """In a peer's environment or, with no name, in this one."""
    interpreter = python(name) if name else Path(sys.executable)
    # BoTorch builds its fast hypervolume kernel only if it finds ninja on the path.
    path = f"{interpreter.parent}{os.pathsep}{os.environ['PATH']}"
    command = [interpreter, "-m", f"benchmarks.{module}", *map(str, arguments)]
    subprocess.run(command, cwd=ROOT, env=os.environ | {"PATH": path}, check=True)
