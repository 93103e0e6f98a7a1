"""Validated risk models, and estimates for groups and areas, from household surveys.

The names of `__all__` are imported on first use, so that importing the package, and so `--help`, stays quick.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from surveyrisk.errors import InputError
    from surveyrisk.notebook import compare, describe, evaluate, load_model, recalibrate, train
    from surveyrisk.training.classifier import RiskClassifier

__all__ = [
    "InputError",
    "RiskClassifier",
    "compare",
    "describe",
    "evaluate",
    "load_model",
    "recalibrate",
    "train",
]
_MODULES = {"InputError": "errors", "RiskClassifier": "training.classifier"}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'surveyrisk' has no attribute '{name}'")
    return getattr(import_module(f"surveyrisk.{_MODULES.get(name, 'notebook')}"), name)


def __dir__() -> list[str]:
    return __all__
