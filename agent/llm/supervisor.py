"""Keeps a child process: started on demand, ended when idle, and restarted with back-off."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from agent.core.config.model import WorkerConfig
from agent.core.errors import UnavailableError
from agent.llm.child import POLL_SECONDS, Child
from agent.llm.interface import WorkerState

log = logging.getLogger(__name__)

_LONGEST_BACK_OFF = 300
_WORTH_WAITING_SECONDS = 2
_LOAD_SECONDS = 1800


class Supervisor:
    def __init__(self, module: str, config: WorkerConfig, settings: Callable[[], object]) -> None:
        self._module, self._config, self._settings = module, config, settings
        self._lock = threading.RLock()
        self._child: Child | None = None
        self._timer: threading.Timer | None = None
        self._users = self._failures = 0
        self._failure = ""
        self._started_at = self._retry_at = 0.0
        self._has_loaded = self._closed = False
        self.load_seconds: float | None = None

    @property
    def pid(self) -> int | None:
        return child.pid if (child := self._child) else None

    def state(self) -> tuple[WorkerState, str]:
        if child := self._child:
            return "ready" if child.ready.is_set() else "loading", ""
        # A child that did load will most likely load again, so once its back-off is over it is merely unloaded.
        if self._failure and (not self._has_loaded or time.monotonic() < self._retry_at):
            return "failed", self._failure
        return "unloaded", self._failure

    def wake(self) -> None:
        with self._lock, suppress(UnavailableError):
            self._start()
            self._rest()

    @contextmanager
    def use(self, keep_waiting: Callable[[float], bool] = lambda _: True) -> Iterator[Child | None]:
        """Yields the loaded child. `keep_waiting` hears the seconds spent loading; if it says no, yields None."""
        with self._lock:
            self._users += 1
        try:
            child = self._await_child(keep_waiting)
            yield child
            if child:
                self._failures, self._failure = 0, ""
        finally:
            with self._lock:
                self._users -= 1
                self._rest()

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._unload()
            self._rest()

    def _await_child(self, keep_waiting: Callable[[float], bool]) -> Child | None:
        if 0 < (pause := self._retry_at - time.monotonic()) <= _WORTH_WAITING_SECONDS:
            time.sleep(pause)
        child = self._start()
        while not child.ready.wait(POLL_SECONDS):
            if child.failure:
                self._notice_change()
                raise UnavailableError(child.failure)
            if (seconds := time.monotonic() - self._started_at) > _LOAD_SECONDS:
                child.kill(f"The {self._module} process did not load within {_LOAD_SECONDS} s, and was ended.")
            if not keep_waiting(seconds):
                return None
        return child

    def _start(self) -> Child:
        with self._lock:
            if self._closed:
                raise UnavailableError("Hearth is stopping.")
            if not self._child:
                if (pause := self._retry_at - time.monotonic()) > 0:
                    raise UnavailableError(f"{self._failure} Hearth can try again in {pause:.0f} s.")
                self._started_at, self._has_loaded = time.monotonic(), False
                self._child = Child(self._module, self._settings(), self._config.nice, self._notice_change)
            return self._child

    def _notice_change(self) -> None:
        with self._lock:
            if not (child := self._child):
                return
            if child.failure:
                pause = min(2**self._failures, _LONGEST_BACK_OFF)
                self._failures += 1
                self._failure, self._retry_at, self._child = child.failure, time.monotonic() + pause, None
                log.error("%s", child.failure)
            elif child.ready.is_set() and not self._has_loaded:
                self._has_loaded, self.load_seconds = True, time.monotonic() - self._started_at
                log.info("The %s loaded in %.1f s", self._module, self.load_seconds)
            self._rest()

    def _rest(self) -> None:
        """Set the one timer: to unload an idle child, or to bring back one that is meant to stay loaded."""
        if self._timer:
            self._timer.cancel()
        self._timer, idle_seconds = None, self._config.idle_seconds
        if self._closed or self._users:
            return
        if idle_seconds and self._child and self._has_loaded:
            self._timer = threading.Timer(idle_seconds, self._unload_if_idle)
        elif not idle_seconds and not self._child and self._failure:
            self._timer = threading.Timer(self._retry_at - time.monotonic() + POLL_SECONDS, self.wake)
        if self._timer:
            self._timer.daemon = True
            self._timer.start()

    def _unload_if_idle(self) -> None:
        with self._lock:
            if self._timer is threading.current_thread():
                log.info("Unloading the idle %s", self._module)
                self._unload()

    def _unload(self) -> None:
        child, self._child = self._child, None
        if child:
            child.kill("Hearth is stopping.")
