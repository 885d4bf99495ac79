"""The one door by which an application reaches the sweeper, the study and the report's parts.

An application subclasses `App` (see `sweep/application.py`) to say what its runs are, need and
give. `app.pyi` lists all that it may use beside the public names. Each loads on first use, so that
a worker imports no plotting library, and `--help` nothing at all.
"""

from importlib import import_module
from typing import Any

import lazy_loader

_MODULES = {
    "canvas": "report",
    "effect_plots": "report",
    "listings": "report",
    "lock": "study",
    "workers": "launch",
}
_attribute, __dir__, __all__ = lazy_loader.attach_stub(__package__, __file__)


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return import_module(f"{__package__}.{_MODULES[name]}.{name}")
    return _attribute(name)
