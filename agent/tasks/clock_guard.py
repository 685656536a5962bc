"""Notices a wrong clock. A mini-PC with a flat battery can boot in any year."""

import ctypes
import time
from collections.abc import Callable
from datetime import datetime

from agent.core.clock import Clock
from agent.store.database import Database, moment
from agent.store.settings import Settings

_DAY = 86400
_LONGEST_DOWNTIME = 30 * _DAY
_SMALLEST_JUMP = 5
_SAVE_EVERY = 600
_TIME_ERROR = 5  # adjtimex(2): the clock is not synchronised


def kernel_is_synchronised() -> bool:
    read_only_timex = ctypes.create_string_buffer(512)
    return 0 <= int(ctypes.CDLL(None).adjtimex(read_only_timex)) < _TIME_ERROR


def _uptime() -> float:
    return time.clock_gettime(time.CLOCK_BOOTTIME)  # unlike the monotonic clock, it counts suspend


class ClockGuard:
    """The clock is trusted if it follows on from the last trusted time, or if NTP or the owner vouches for it."""

    def __init__(
        self,
        database: Database,
        clock: Clock,
        synchronised: Callable[[], bool] = kernel_is_synchronised,
        uptime: Callable[[], float] = _uptime,
    ) -> None:
        self._settings, self._clock = Settings(database), clock
        self._synchronised, self._uptime = synchronised, uptime
        self._offset: float | None = None
        self._drift = 0.0

    @property
    def last_trusted(self) -> datetime | None:
        seconds = self._settings.get("clock.last_trusted")
        return moment(seconds) if seconds else None

    def is_trusted(self) -> bool:
        if (last := self.last_trusted) is None:
            return True
        gap = (self._clock.now() - last).total_seconds()
        return (-_DAY < gap < _LONGEST_DOWNTIME and not self._settings.get("clock.jumped")) or self._synchronised()

    def trust(self) -> None:
        self._settings.put("clock.last_trusted", self._clock.now().timestamp())
        self._settings.put("clock.jumped", False)

    def note_if_trusted(self) -> None:
        """Keep the last trusted time recent. In a home with no daemon, the commands that cron runs do this."""
        last = self.last_trusted
        if (last is None or abs((self._clock.now() - last).total_seconds()) > _SAVE_EVERY) and self.is_trusted():
            self.trust()

    def observe(self) -> bool:
        """Called every second by the daemon. Returns whether the clock has been set since the call before."""
        now = self._clock.now()
        offset = now.timestamp() - self._uptime()
        step, self._offset = offset - (offset if self._offset is None else self._offset), offset
        if was_set := abs(step) > _SMALLEST_JUMP:
            self._drift = self._drift + step if self._settings.get("clock.jumped") else step
            self._settings.put("clock.jumped", abs(self._drift) > _DAY)
        self.note_if_trusted()
        return was_set
