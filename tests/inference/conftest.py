import io
import json
import random
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest

from nmt_lab import Translator
from nmt_lab.cli.main import main
from nmt_lab.data.keys import keys_of
from nmt_lab.loading.text import own_text
from nmt_lab.runs import RunFolder, StoredRun

RELEASED = Path(__file__).parents[1] / "released" / "77fb2d5"


class Done(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def command(capsys, monkeypatch, tmp_path):
    """Run a command in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*words, stdin=b""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        return Done(main([str(word) for word in words]), *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def runs():
    """Two finished runs and a stopped one, as the first release left them."""
    return sorted((RELEASED / "runs").iterdir())


@pytest.fixture(scope="session")
def run(runs):
    return runs[0]


@pytest.fixture
def study(tmp_path):
    return shutil.copytree(RELEASED, tmp_path / "study")


@pytest.fixture(scope="session")
def news(runs, tmp_path_factory):
    """A file pair's stem. Its references are near the runs' translations, so BLEU is far from 0."""
    sources = own_text(StoredRun.open(runs[0])).sources
    sources += [" ".join(sources[start : start + 3]) for start in range(10)]
    rng, references = random.Random(0), []
    for both in zip(*(Translator(run).translate(sources) for run in runs[:2]), strict=True):
        words = rng.choice(both).split()
        references.append(
            " ".join([*(w.upper() if rng.random() < 0.2 else w for w in words), "ya!"])
        )
    stem = tmp_path_factory.mktemp("text") / "news"
    for suffix, lines in ((".en", sources), (".tr", references)):
        stem.with_suffix(suffix).write_text("\n".join([*lines, ""]), encoding="utf-8")
    return stem


@pytest.fixture(scope="session")
def train_on():
    """Make a run's record say that it trained on these sentences."""

    def record(run, sentences):
        np.save(RunFolder(Path(run)).trained_file, np.sort(keys_of(sentences)))
        return run

    return record


@pytest.fixture(scope="session")
def sacrebleu():
    """What the `sacrebleu` command prints."""

    def run(*words, metrics=("bleu", "chrf")):
        line = [sys.executable, "-m", "sacrebleu", *map(str, words), "-m", *metrics]
        return subprocess.run(line, capture_output=True, check=True).stdout.decode()

    return run


def altered(run, folder, node, **values):
    path = shutil.copytree(run, folder) / "config.json"
    config = json.loads(path.read_text())
    path.write_text(json.dumps(config | {node: config[node] | values}))
    return folder
