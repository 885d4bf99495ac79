import csv
import os
import shlex
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import pytest
from hydra._internal.hydra import Hydra
from hydra.core.hydra_config import HydraConfig
from omegaconf import OmegaConf

from multirun_designs.sweep import rounds
from multirun_designs.sweep.application import task_tree
from tests.sweep import toy


@dataclass
class Swept:
    status: int
    out: str
    err: str
    calls: list[str]
    """The runs that the app was called for, in order."""

    @property
    def rows(self):
        with Path("s/results.csv").open(encoding="utf-8-sig") as table:
            return list(csv.DictReader(table))

    def column(self, name):
        return [row[name] for row in self.rows]


@pytest.fixture
def sweep(tmp_path, monkeypatch, capsys):
    """Sweep the toy app in this process, into the study `s`."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Hydra, "get_mode", lambda *_, **__: None)  # saves a composition

    def run(line, app=toy.main, folder="s"):
        where = [f"study.dir={folder}"] if folder else []
        monkeypatch.setattr(sys, "argv", ["toy.py", "-m", *where, *shlex.split(line)])
        calls = Path("calls")
        calls.write_text("")
        try:
            app()
            status = 0
        except SystemExit as leaving:
            status = leaving.code
        return Swept(status, *capsys.readouterr(), calls.read_text().split())

    return run


@pytest.fixture
def quick(sweep, monkeypatch):
    """The same, but each run gets its planned config, since composing it takes most of the time."""

    def launch(batch, *_):
        for run, planned in batch.runs:
            run.reopen()
            planned.config.hydra.runtime.output_dir = str(run.folder)
            HydraConfig.instance().cfg = planned.config
            task = OmegaConf.create(task_tree(planned.config, resolve=False))
            with suppress(Exception):
                batch.job(task)

    monkeypatch.setattr(rounds, "run_elsewhere", launch)
    monkeypatch.setattr(HydraConfig.instance(), "cfg", None)
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)
    return sweep
