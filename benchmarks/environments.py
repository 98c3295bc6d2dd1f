"""The peers' virtual environments, made on first use from the files in requirements/."""

import os
import subprocess
import venv
from pathlib import Path

ROOT = Path(__file__).parent.parent
ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")


def python(name):
    folder = ROOT / f".venv-{name}"
    interpreter = folder / "bin" / "python"
    wanted = ROOT / "benchmarks" / "requirements" / f"{name}.txt"
    installed = folder / "installed.txt"
    if not installed.exists() or installed.read_text() != wanted.read_text():
        venv.create(folder, with_pip=True, symlinks=True)
        subprocess.run([interpreter, "-m", "pip", "install", "-r", wanted], cwd=ROOT, check=True)
        installed.write_text(wanted.read_text())
    return interpreter


def run_module(name, module, *arguments):
    interpreter = python(name)
    # BoTorch builds its fast hypervolume kernel only if it finds ninja on the path.
    path = f"{interpreter.parent}{os.pathsep}{os.environ['PATH']}"
    command = [interpreter, "-m", f"benchmarks.{module}", *map(str, arguments)]
    subprocess.run(command, cwd=ROOT, env=os.environ | {"PATH": path}, check=True)
