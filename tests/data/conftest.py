import dataclasses
import functools
import gzip

import pytest

from nmt_lab.compose import compose
from nmt_lab.data.inputs import Notes
from nmt_lab.data.languages import Pair
from nmt_lab.data.locate import locate
from nmt_lab.data.reading import read_source


@functools.cache
def _preset(name):
    return compose([f"data={name}", "scale=smoke"]).data


@pytest.fixture
def settings(tmp_path):
    """A preset from conf/ with some keys replaced, and a cache of this test's own."""

    def make(preset="files", *, read=None, clean=None, **changes):
        base = _preset(preset)
        return dataclasses.replace(
            base,
            read=dataclasses.replace(base.read, **read or {}),
            clean=dataclasses.replace(base.clean, **clean or {}),
            **{"cache": str(tmp_path / "cache")} | changes,
        )

    return make


@pytest.fixture
def write(tmp_path):
    """Write text, bytes, or pairs as TSV; gzipped if the name says so."""

    def make(name, content):
        if isinstance(content, list):
            content = "".join(f"{source}\t{target}\n" for source, target in content)
        data = content.encode() if isinstance(content, str) else content
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
        return path

    return make


@pytest.fixture
def read(settings):
    """The pairs in some files. `read.warnings` then holds what the readers said."""

    def pairs(*paths, pair="en-tr", **options):
        notes = Notes()
        pairs.warnings = notes.warnings
        asked = Pair.parse(pair), settings(read=options).read
        return [each for one in locate(paths, *asked) for each in read_source(one, *asked, notes)]

    return pairs


@pytest.fixture
def numbered():
    """Distinct pairs, of which no two share a sentence."""
    return lambda count, start=0: [
        (f"This is sentence {i}{' again' * (i % 7)}.", f"Bu {i}. cümledir{' yine' * (i % 7)}.")
        for i in range(start, start + count)
    ]
