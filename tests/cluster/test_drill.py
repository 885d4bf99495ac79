"""The short fault drill: one small study suffers each kind of fault in turn."""

import random
import shutil
from contextlib import ExitStack

import pytest

from benchmarks.drill import harm
from benchmarks.drill.subject import Subject

STUDY = ("key_dim=low,high", "hydra.launcher.workers=1", "logger=csv")


@pytest.fixture(scope="module")
def drilled(tmp_path_factory):
    """The disturbed study, the undisturbed outcome, and what each fault did."""
    home, seen = tmp_path_factory.mktemp("drill"), {}
    with ExitStack() as stack:
        try:
            resize = stack.enter_context(harm.volume(home / "volume"))
        except harm.NoVolume:
            resize = None
        calm = Subject(home / "calm", STUDY, home / "calm.log")
        subject = Subject(home / "volume", STUDY, home / "disturbed.log")
        stack.callback(calm.kill_all)
        stack.callback(subject.kill_all)
        calm.start()

        def midway():
            return subject.ended() and any(subject.folder.glob("runs/*/checkpoints/*[3-9].pt"))

        seen["kill"] = harm.kill_at(subject, harm.COMMAND, midway, 0)
        tables = [subject.folder / name for name in ("results.csv", "study.json")]
        harm.truncate([*harm.newest_checkpoints(subject), *tables], random.Random(1))
        if resize:
            resize(shutil.disk_usage(home / "volume").used + 100_000)
            seen["disk"] = harm.run_out_of_space(subject)
            resize(2**28)
        subject.finish()
        assert calm.wait() == 0
        yield subject, calm.outcome(), seen


def test_a_killed_and_truncated_study_ends_with_the_undisturbed_results(drilled):
    subject, undisturbed, seen = drilled
    assert seen["kill"] in ("training and scoring", "writing a checkpoint")
    assert [row["status"] for row in undisturbed["results.csv"]] == ["done"] * 2
    assert subject.differences(undisturbed) == []
    logs = "".join(run.log.read_text() for run in subject.runs())
    assert "It is passed over" in logs and "Going on from update" in logs


def test_a_full_disk_is_named_as_the_cause(drilled):
    *_, seen = drilled
    if "disk" not in seen:
        pytest.skip("mounting a small volume needs root")
    assert "No space left on device" in seen["disk"]
