"""Turn a scheduler's signal into a request that training answers after the current update.

Under Lightning's own handler, ranks hang or exit with status 0 unfinished.
"""

import signal
import threading
from types import FrameType
from typing import Self

SIGNALS = tuple(each for each in signal.Signals if each.name in ("SIGTERM", "SIGUSR2"))
"""Windows has no SIGUSR2."""


class StopRequest:
    def __init__(self) -> None:
        self.requested = False
        self._signals = SIGNALS if threading.current_thread() is threading.main_thread() else ()

    def __enter__(self) -> Self:
        self._before = {number: signal.getsignal(number) for number in self._signals}
        self.listen()
        return self

    def __exit__(self, *_: object) -> None:
        for number, handler in self._before.items():
            signal.signal(number, handler)

    def listen(self) -> None:
        """Take the signals over, which must be done again once Lightning has started."""
        for number in self._signals:
            signal.signal(number, self._request)

    def _request(self, number: int, frame: FrameType | None) -> None:
        self.requested = True
