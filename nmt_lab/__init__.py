"""Designed experiments on Transformer translation models.

    translator = Translator("my-study/runs/my-run")
    translator.translate("The cat sleeps.")
    HeadAnalysis("my-study/runs/my-run").causes

The classes load on first use, because they need torch and every command imports this package.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from nmt_lab.heads.analysis import HeadAnalysis as HeadAnalysis
    from nmt_lab.inference.translator import Translator as Translator

__all__ = ["HeadAnalysis", "Translator"]
_MODULES = {"HeadAnalysis": "heads.analysis", "Translator": "inference.translator"}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"nmt_lab.{_MODULES[name]}"), name)
