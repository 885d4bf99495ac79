"""Every command that a report suggests is accepted by the sweeper, for each kind of design."""

import shlex
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import multirun_designs as md
from multirun_designs.report.next_steps import advice, best_settings

SMALL = {
    "a=0,1 b=0,1 design.replicates=1": "replicate",
    "design.points=[{a:8,box.width:56},{a:56,box.width:8}] design.replicates=3": "fold",
    "design.points=[{a:1},{a:2},{a:4}]": "replicate",
}
LARGER = {
    "a=0,1 b=0,1 c=0,1 design.runs=4 seed=1,2": "fold",
    "a=0,1 b=0,1 c=0,1 d=0,1 design.runs=8 design.blocks=2": "replicate",
    "a=0,1 b=0,1 shape=round,square \"design.generators='C=-AB'\" design.replicates=2": "fold",
    "a=0,1 b=0,1 c=0,1 d=0,1 design.kind=plackett-burman design.runs=12": "replicate",
    "a=0,2 rate=0.1,0.3 design.centre=3": "curvature",
    "a=0,1 site=x,y study.groups=[site] 'seed=range(1,2)'": "replicate",
}


@pytest.mark.parametrize(
    ("line", "steps"),
    [*SMALL.items(), *(pytest.param(*case, marks=pytest.mark.slow) for case in LARGER.items())],
)
def test_every_suggested_command_runs(quick, line, steps):
    assert quick(line).status == 0
    table, spec = md.load("s", response="y", goal="max")
    bend = 40 * (table.a == 1) if steps == "curvature" else 0
    table["y"] = 9 * table.a + bend + np.random.default_rng(0).normal(0, 0.1, len(table))
    analysis = md.analyze(table, replace(spec, program=("toy",)))
    assert steps in [item.kind for item in analysis.advice]
    commands = [said.command for said in (*best_settings(analysis), *advice(analysis))]
    assert len(list(filter(None, commands))) >= 2 - (steps == "curvature")
    before = Path("s/study.json").read_text()
    for command in filter(None, commands):
        tried = quick(shlex.join([*shlex.split(command)[2:], "dry_run=true"]), folder=None)
        assert tried.status == 0, f"{command}\n{tried.err}"
    assert Path("s/study.json").read_text() == before
