"""One config a run, composed as seldom as possible.

Hydra takes about 0.25 s for each. Runs that differ only in plain values, such as seeds, share
one composition and get those values set on a copy. So do the options of a group that stands
for one key, once a real composition has shown that the option sets nothing else.
"""

import pickle
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from hydra.core.config_loader import ConfigLoader
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from multirun_designs.overrides import flatten


@dataclass
class _Template:
    config: bytes
    options: dict[str, Any] = field(default_factory=dict)
    """What a group's override sets its one key to, unresolved."""


class Composer:
    def __init__(
        self,
        loader: ConfigLoader,
        master: DictConfig,
        fixed: Sequence[str],
        keys: Mapping[str, str],
    ) -> None:
        """`keys` gives the key that a group probably stands for."""
        self._loader, self._master, self._fixed, self._keys = loader, master, list(fixed), keys
        self._parser = OverridesParser.create()
        self._parsed: dict[str, Override] = {}
        self._templates: dict[tuple[str, ...], _Template] = {}

    def compose(self, groups: Sequence[str], values: Sequence[str]) -> DictConfig:
        """The config for the fixed overrides, then those of `groups`, then those of `values`."""
        lines = [*self._fixed, *groups, *values]
        if any(isinstance(self._parse(line).value(), dict) for line in values):
            return self._loader.load_sweep_config(self._master, lines)
        simple = [line for line in groups if self._parse(line).key_or_group in self._keys]
        elements = [self._parse(line).get_key_element() for line in (*simple, *values)]
        shape = (*(line for line in groups if line not in simple), *elements)
        # A composition need not have set a key that the config has anyway.
        needed = set(shape) - {self._parse(line).key_or_group for line in values}
        for known, each in self._templates.items():
            if needed <= set(known) <= set(shape) and each.options.keys() >= set(simple):
                options = {line: each.options[line] for line in simple}
                if (copy := self._copy(each, options, values, lines)) is not None:
                    return copy

        config = self._loader.load_sweep_config(self._master, lines)
        written = _written(config)
        options = {line: written.get(self._keys[self._parse(line).key_or_group]) for line in simple}
        if (template := self._templates.get(shape)) is None:
            self._templates[shape] = _Template(pickle.dumps(config), options)
        elif _written(self._copy(template, options, values, lines)) == written:
            template.options |= options
        return config

    def _copy(
        self, template: _Template, options: dict[str, Any], values: Sequence[str], lines: list[str]
    ) -> DictConfig | None:
        config: DictConfig = pickle.loads(template.config)
        try:
            for line, value in options.items():
                group = self._parse(line).key_or_group
                config.hydra.runtime.choices[group] = self._parse(line).value()
                OmegaConf.update(config, self._keys[group], value)
            for each in map(self._parse, values):
                OmegaConf.update(config, each.key_or_group, each.value())
        except OmegaConfBaseException:
            return None  # Hydra's own message names the override
        naming = config.hydra.job.config.override_dirname
        config.hydra.overrides.task = lines
        named = [
            line for line in lines if self._parse(line).key_or_group not in naming.exclude_keys
        ]
        dirname = naming.item_sep.join(sorted(named))
        config.hydra.job.override_dirname = dirname.replace("=", naming.kv_sep)
        return config

    def _parse(self, line: str) -> Override:
        if line not in self._parsed:
            self._parsed[line] = self._parser.parse_override(line)
        return self._parsed[line]


def _written(config: DictConfig | None) -> dict[str, Any]:
    tree: Any = {} if config is None else OmegaConf.to_container(config)
    return flatten(tree)
