"""The life of one worker process: a rank of one run."""

import gc
import multiprocessing
import multiprocessing.connection
import os
import signal
import sys
import threading
import traceback
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import cloudpickle
import psutil

from multirun_designs.launch.ranks import Ranks, set_current


def work(
    call: bytes, ranks: Ranks, environment: dict[str, str], log: Path | None, reply: Connection
) -> None:
    """Run the pickled `call`, and reply with (whether it returned, its value or its error)."""
    os.setpgid(0, 0)  # Ctrl-C goes to the parent alone, and one signal reaches all descendants
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=_die_with_parent, daemon=True).start()
    gc.freeze()  # or each collection would walk, and so copy, all that was preloaded
    gc.enable()
    for name in psutil.Process().environ():  # the server's own; what its imports added stays
        os.environ.pop(name, None)
    os.environ.update(environment)
    set_current(ranks)
    try:
        if log:
            redirect_output(log)
        reply.send_bytes(_packed(True, cloudpickle.loads(call)()))
    except BaseException as error:
        reply.send_bytes(_packed(False, error))
        if log and isinstance(error, Exception):
            traceback.print_exc()


def _packed(returned: bool, value: Any) -> bytes:
    try:
        packed: bytes = cloudpickle.dumps((returned, value))
        if not returned:
            cloudpickle.loads(packed)  # an exception with its own arguments may not load again
    except Exception:
        packed = cloudpickle.dumps((False, RuntimeError(repr(value))))
    return packed


def redirect_output(log: Path) -> None:
    log.parent.mkdir(parents=True, exist_ok=True)
    with log.open("ab") as opened:
        for stream in (sys.stdout, sys.stderr):
            os.dup2(opened.fileno(), stream.fileno())
            stream.reconfigure(line_buffering=True, encoding="utf-8")  # type: ignore[union-attr]


def _die_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    multiprocessing.connection.wait([parent.sentinel])
    os.killpg(0, signal.SIGKILL)
