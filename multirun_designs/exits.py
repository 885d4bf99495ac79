"""How every command ends: one message for an error, and the shell's usual exit status."""

import io
import os
import signal
import sys
from collections.abc import Callable

from multirun_designs.console import printable
from multirun_designs.errors import UserError

FAILED, BAD_INPUT, SIGNALLED, BROKEN_PIPE = 1, 2, 128, 141


def exit_status(command: Callable[[], int], *, resumable: bool = False) -> int:
    """Run `command`. If it is `resumable`, a stop or a full disk says that it can go on."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # Windows gives a pipe or a file its code page
            stream.reconfigure(encoding="utf-8", errors=stream.errors)
    try:
        status = command()
        sys.stdout.flush()
        return status
    except BrokenPipeError:  # `| head`; Python would complain again when it flushes at exit
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return BROKEN_PIPE
    except UserError as error:
        _say(f"Error: {error}")
        return BAD_INPUT
    except OSError as error:
        advice = ". Mend that, and the same command goes on." if resumable else ""
        _say(f"Error: {error}{advice}")
        return FAILED
    except KeyboardInterrupt as interrupt:  # raised for another signal, it holds that one's number
        if resumable:
            _say("Stopped. The same command goes on from here.")
        return SIGNALLED + int(interrupt.args[0] if interrupt.args else signal.SIGINT)


def _say(text: str) -> None:
    print(printable(text), file=sys.stderr)
