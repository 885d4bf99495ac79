from unittest import mock

import pytest

from multirun_designs.launch.slurm.rank import Attempt
from multirun_designs.study.run import Result

OUT_OF_MEMORY = Result(status="failed", cause="Out of memory")


@pytest.mark.parametrize(
    ("recorded", "rank", "size", "expected"),
    [
        (None, 1, 2, ["killed"]),
        (OUT_OF_MEMORY, 0, 2, ["Out of memory"]),
        (OUT_OF_MEMORY, 1, 2, []),
        (OUT_OF_MEMORY, 0, 1, []),
    ],
)
def test_the_app_hears_the_first_cause_once(tmp_path, recorded, rank, size, expected):
    heard, run = [], mock.Mock(result=lambda: recorded)
    attempt = Attempt(
        work=print, run=run, lost=heard.append, shared=tmp_path, warning_seconds=1, most_requeues=1
    )
    attempt._record_failure("killed", mock.Mock(rank=rank, size=size))
    assert heard == expected
    assert run.finish.called == (recorded is None)
