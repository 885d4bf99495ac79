"""`make test-gpu`, as far as a CPU can show it."""

import json
import os
import subprocess
import sys
import time

import pytest

from benchmarks.acceptance import runner, wheels
from benchmarks.acceptance.parts import PARTS, ROOT, Part, Skipped


def passes(job):
    job.note("figure", 1.5)


def lacks(job):
    raise Skipped("None here.")


def crashes(job):
    print("last words", flush=True)
    os._exit(3)


def hangs(job):
    job.note("figure", 2.5)
    time.sleep(600)


@pytest.fixture
def accept(monkeypatch, tmp_path):
    def accept(*functions, names=("device", "first", "second", "third", "fourth")):
        parts = {
            name: Part(f"tests.test_acceptance:{f.__name__}", stage, 1e-4 if f is hangs else 1)
            for stage, (name, f) in enumerate(zip(names, functions, strict=False))
        }
        monkeypatch.setattr(runner, "PARTS", parts)
        status = runner.Acceptance(tmp_path, tmp_path / "out", 10, False).run(list(parts), [])
        return status, json.loads((tmp_path / "out").read_text())

    return accept


def test_it_goes_on_after_a_crash_and_a_hang_and_counts_no_skip_as_a_pass(accept):
    status, result = accept(passes, crashes, hangs, lacks, passes)
    assert (status, result["verdict"]) == (1, "2 failed, 2 passed, 1 skipped")
    _, crashed, hung, skipped, last = result["parts"].values()
    assert "status 3" in crashed["cause"] and crashed["log"] == ["last words"]
    assert "stopped after" in hung["cause"] and skipped["cause"] == "None here."
    assert (last["status"], last["figure"]) == ("passed", 1.5)


def test_without_a_gpu_it_says_so_and_fails(accept, capsys):
    status, result = accept(lacks, passes)
    assert (status, result["verdict"]) == (1, "1 not run, 1 skipped")
    assert "No GPU" in capsys.readouterr().out


def test_wheels_are_for_what_is_missing_or_too_old_and_for_all_that_those_need(monkeypatch):
    needed = ["torch>=2.11", "Hydra_Core", "tqdm>=4.66", "numpy>=2", "lxml"]
    monkeypatch.setattr(wheels, "requirements", lambda: needed)
    listing = "Package Version\n--- ---\ntorch  2.11.0+cu130\ntqdm==4.1\nnumpy\nlxml\nPyYAML==6.0\n"
    names = {package.name for package in wheels.lacking(listing, "3.12")}
    assert names == {"hydra-core", "omegaconf", "antlr4-python3-runtime", "packaging", "tqdm"}


def test_nothing_is_installed_where_nothing_is_missing(monkeypatch, tmp_path):
    (tmp_path / "some.whl").touch()
    monkeypatch.setattr(wheels, "FOLDER", tmp_path)
    monkeypatch.setattr(subprocess, "run", None)
    assert wheels.supply(tmp_path / "packages") == []


@pytest.mark.slow
def test_the_rehearsal(tmp_path):
    arguments = f"ARGS=--rehearse --minutes 60 --out {tmp_path / 'result.json'}"
    done = subprocess.run(["make", "test-gpu", f"PYTHON={sys.executable}", arguments], cwd=ROOT)
    result = json.loads((tmp_path / "result.json").read_text())
    parts = result["parts"]
    suites = {"tests", "graphs", "compile"}
    expected = {name: "skipped" if name in suites else "rehearsed" for name in PARTS}
    assert {name: part["status"] for name, part in parts.items()} == expected, parts
    assert done.returncode == 0 and "passed" not in result["verdict"]
    assert all(set(parts[name]["tests"].values()) == {"skipped"} for name in suites)
    assert parts["device"]["versions"]["torch"] and len(parts["speed"]["rows"]) == 4
