"""Numba compilation, cached on disk where that is possible.

The cache misses edits to callees in other files, so a compiled function calls only its own file's.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.misc.appdirs import user_cache_dir

from nextbatch.saving import obstacle

Function = TypeVar("Function", bound=Callable[..., Any])

# Enough freedom to vectorise sums, while infinities and NaN keep their meaning.
_OPTIONS: dict[str, Any] = {"fastmath": {"reassoc", "contract", "nsz"}, "error_model": "numpy", "nogil": True}

# Numba finds this out with `tempfile`, which on Windows tries without end in a folder that cannot be written.
if not getattr(numba.config, "CACHE_DIR", None) and obstacle(Path(__file__)):
    setattr(numba.config, "CACHE_DIR", user_cache_dir("numba", appauthor=False))  # noqa: B010


def jit(function: Function) -> Function:
    try:
        return cast(Function, numba.njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:  # No cache folder is writable.
        return cast(Function, numba.njit(**_OPTIONS)(function))
