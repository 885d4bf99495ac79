"""What the pool's fork server does once, so that no run pays for it."""

from importlib import import_module

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.plugins import Plugins
from omegaconf import OmegaConf

import_module(f"{__package__}.pool")
Plugins.instance()
# Both parsers build their tables as they first meet each form.
OverridesParser.create().parse_overrides(["a.b=1", "a.b='c/d'", "a.b=c/d-1"])
OmegaConf.resolve(OmegaConf.create({"a": {"b": "b"}, "c": "${oc.select:a.${a.b},1.0}/${a.b}"}))
