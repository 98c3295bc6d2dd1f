"""nextbatch tells a materials researcher, or a lab robot, which experiments to run next."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from nextbatch.errors import InputError

if TYPE_CHECKING:
    from nextbatch.campaign import Campaign, Crash, StorageError, optimize
    from nextbatch.study.backtest import backtest

__all__ = ["Campaign", "Crash", "InputError", "StorageError", "backtest", "optimize"]


def __getattr__(name: str) -> Any:
    """Load on first use, so that `nextbatch --help` need not wait for NumPy."""
    if name == "__version__":
        return import_module("importlib.metadata").version("nextbatch")
    if name in __all__:
        module = "nextbatch.study.backtest" if name == "backtest" else "nextbatch.campaign"
        return getattr(import_module(module), name)
    raise AttributeError(f"module 'nextbatch' has no attribute '{name}'")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
