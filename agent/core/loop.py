"""A background thread that repeats one step."""

import logging
import threading
from collections.abc import Callable

log = logging.getLogger(__name__)


class Loop:
    """Calls `step` every `seconds`, sooner when woken, and again at once while it returns True."""

    def __init__(self, name: str, step: Callable[[], bool | None], seconds: float) -> None:
        self._step, self._seconds = step, seconds
        self._woken = threading.Event()
        self.stopping = threading.Event()
        self._thread = threading.Thread(target=self._repeat, name=name, daemon=True)

    def start(self) -> None:
        self._thread.start()

    def wake(self) -> None:
        self._woken.set()

    def stop(self, patience: float = 5) -> None:
        self.stopping.set()
        self.wake()
        if self._thread.is_alive():
            self._thread.join(patience)

    def _repeat(self) -> None:
        while not self.stopping.is_set():
            self._woken.clear()
            try:
                if self._step():
                    continue
            except Exception:
                log.exception("%s failed, and will try again", self._thread.name)
                self.stopping.wait(1)
            if not self.stopping.is_set():
                self._woken.wait(self._seconds)
