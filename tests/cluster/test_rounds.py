import pytest

from multirun_designs.study.study import Study
from tests.sweep import toy
from tests.sweep.conftest import sweep  # noqa: F401

pytestmark = pytest.mark.slow


def test_trials_run_as_jobs_and_the_study_after_them(slurm, sweep):  # noqa: F811
    swept = sweep("design.tune=rate study.goal=min hydra/launcher=slurm", toy.tunable)
    assert (swept.status, swept.column("rate")) == (0, ["0.5"])
    assert [run.status() for run in Study.open("s").trials()] == ["done"] * 3
    assert (swept.out.count("Submitted as"), swept.out.count("writes the report")) == (2, 1)
