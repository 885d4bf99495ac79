"""The commands that reports print lead from screening to a confirmed best setting."""

import shlex
from dataclasses import replace

import numpy as np

import multirun_designs as md
from multirun_designs.report.next_steps import advice, best_settings


def planted():
    """The study's runs, with a response that peaks at a = 6 and a rate of 0.002."""
    table, spec = md.load("s", response="y", goal="max")
    noise = np.random.default_rng(1).normal(0, 0.01, len(table))
    table["y"] = table.eval("b - 4 * log(a / 6) ** 2 - log(rate / 0.002) ** 2") + noise
    return md.analyze(table, replace(spec, program=("toy",)))


def test_the_printed_commands_map_a_peak_and_confirm_it(quick):
    def run(statement):
        swept = quick(shlex.join(shlex.split(statement.command)[2:]), folder=None)
        assert swept.status == 0, swept.err
        return len(swept.calls)

    quick("a=2,8 rate=0.001,0.01 b=0,1")
    assert run(advice(planted())[-1]) == 8
    assert planted().best["setting"][0] == {"a": 6, "rate": 0.002, "b": 1}
    assert run(best_settings(planted())[-1]) == 3
    assert best_settings(planted())[-1].claim.startswith("Confirmed: 3 fresh runs at a = 6")
