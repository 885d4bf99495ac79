"""Windows and Python 3.14, as far as another machine can show them."""

import argparse
import os
import subprocess
import sys
from pathlib import Path

import hydra
import pytest

from multirun_designs.python314 import allow_hydra

ROOT = Path(__file__).parents[1]
AS_ON_WINDOWS = """
import builtins, os, signal, sys

LACKING = {"fcntl", "grp", "pwd", "resource", "termios"}
LACKING |= {"fork", "getuid", "killpg", "sched_getaffinity", "setpgid", "uname"}
LACKING |= {"SIGALRM", "SIGCONT", "SIGHUP", "SIGKILL", "SIGPIPE", "SIGUSR1", "SIGUSR2"}

class Without:
    def __init__(self, module):
        self.module = module
    def __getattr__(self, name):
        assert name not in LACKING, f"Windows has no {name}"
        return getattr(self.module, name)

def as_our_code_sees_it(name, globals=None, *rest, real=builtins.__import__, **named):
    module = real(name, globals, *rest, **named)
    if not (globals or {}).get("__name__", "").startswith(("nmt_lab", "multirun_designs")):
        return module
    assert name not in LACKING, f"Windows has no {name}"
    return Without(module) if module in (os, signal) else module

builtins.__import__ = as_our_code_sees_it
import runpy, warnings
warnings.filterwarnings("error", category=EncodingWarning, module="nmt_lab|multirun_designs")
runpy.run_module(sys.argv.pop(1), run_name="__main__")
"""


def as_on_windows(*command, text, cwd):
    """Without what only POSIX has, and with a code page for pipes and for files."""
    done = subprocess.run(
        [sys.executable, "-X", "warn_default_encoding", "-c", AS_ON_WINDOWS, *map(str, command)],
        env=os.environ | {"PYTHONIOENCODING": "cp1252", "PYTHONPATH": str(ROOT)},
        input=text.encode(),
        capture_output=True,
        cwd=cwd,
    )
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout.decode()


@pytest.mark.slow
def test_analyze_needs_nothing_that_windows_lacks(tmp_path):
    rows = "ısı,β,y\r\n1,1,3\r\n2,1,9\r\n1,2,4\r\n2,2,10\r\n1,1,3.1\r\n2,1,9.2\r\n"
    (tmp_path / "a.csv").write_bytes(rows.encode())
    command = "multirun_designs", "analyze", "a.csv", "--response", "y", "--report", "out"
    assert "ısı" in as_on_windows(*command, text="", cwd=tmp_path)
    assert "ısı" in (tmp_path / "out" / "report.html").read_text(encoding="utf-8")


@pytest.mark.slow
def test_translate_needs_nothing_that_windows_lacks(tmp_path):
    run = next((ROOT / "tests/released/7a82a95/laptop/runs").glob("*/last.pt")).parent
    out = as_on_windows("nmt_lab", "translate", run, text="A café.\r\nA cat.\r\n", cwd=tmp_path)
    assert len(out.splitlines()) == 2


@pytest.mark.skipif(sys.version_info < (3, 14), reason="earlier versions check no help text")
def test_hydra_starts_on_python_314_and_other_help_is_still_checked(monkeypatch, capsys, tmp_path):
    monkeypatch.setattr(sys, "argv", ["app", "--cfg", "job", "+a=1"])
    allow_hydra()
    hydra.main(str(tmp_path), version_base="1.3")(lambda config: None)()
    assert capsys.readouterr().out == "a: 1\n"
    with pytest.raises(ValueError, match="badly formed"):
        argparse.ArgumentParser().add_argument("--share", help="100%")
