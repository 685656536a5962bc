"""What the recent runs of a frequent check say about its latest one."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import groupby, pairwise
from statistics import median
from typing import Literal

from agent.store.alerts import Probe

HOUR = timedelta(hours=1)
WINDOW = 6 * HOUR
_FREQUENT = timedelta(minutes=15, seconds=30)
_HALF_LIFE = HOUR
_LOW_RATE, _MANY_BLIPS = 0.9, 5

Verdict = Literal["failed", "blip", "second_blip", "down", "flapping", "falling"]


@dataclass(frozen=True)
class History:
    probes: list[Probe]
    """Oldest first, ending with the run being judged."""
    scheduled_period: timedelta | None
    recovered_at: datetime | None
    """When the owner was last told of a recovery."""

    @property
    def is_established(self) -> bool:
        """Whether there is enough of a past to excuse a failure by."""
        is_long = self.probes[-1].at - self.probes[0].at >= HOUR - timedelta(minutes=1)
        return is_long and sum(probe.ok for probe in self.within(2 * HOUR)) >= 3

    @property
    def period(self) -> timedelta | None:
        """A task that something else starts, such as cron, shows its period only by its runs."""
        if self.scheduled_period or len(self.probes) < 6 or self.probes[-1].at - self.probes[0].at < HOUR:
            return self.scheduled_period
        return timedelta(seconds=median((b.at - a.at).total_seconds() for a, b in pairwise(self.probes)))

    @property
    def is_frequent(self) -> bool:
        return (period := self.period) is not None and period <= _FREQUENT

    @property
    def success_rate(self) -> float:
        """Each run counts half as much for every hour of its age."""
        now = self.probes[-1].at
        weights = [(0.5 ** (abs(now - probe.at) / _HALF_LIFE), probe.ok) for probe in self.probes]
        return sum(weight for weight, ok in weights if ok) / sum(weight for weight, _ in weights)

    @property
    def is_calm(self) -> bool:
        """No failure for an hour, or for 60 runs if those take less."""
        return not self.streaks(min(HOUR, 60 * (self.period or HOUR)))

    def within(self, span: timedelta) -> list[Probe]:
        return [probe for probe in self.probes if self.probes[-1].at - probe.at < span]

    def streaks(self, span: timedelta = WINDOW, *, only_untold: bool = False) -> list[int]:
        """The length of each stretch of failures."""
        probes = self.within(span)
        if only_untold and self.recovered_at:
            probes = [*(probe for probe in probes[:-1] if probe.at > self.recovered_at), probes[-1]]
        return [len(list(runs)) for ok, runs in groupby(probe.ok for probe in probes) if not ok]

    def judge_failure(self) -> Verdict:
        if not self.is_frequent:
            return "failed"
        hour = self.streaks(HOUR)
        if not self.is_established:
            return "flapping" if len(hour) > 1 else "failed"
        if hour[-1] >= 2:
            return "flapping" if len(hour) > 1 and sum(hour) >= 4 else "down"
        # An outage that was told, and told to be over, is not held against a blip that follows it.
        if len(self.streaks(0.6 * HOUR, only_untold=True)) >= 3:
            return "flapping"
        if len(hour) == 1:
            return "blip"
        is_falling = len(self.streaks(only_untold=True)) >= _MANY_BLIPS and self.success_rate < _LOW_RATE
        return "falling" if is_falling else "second_blip"

    @property
    def has_gone_down(self) -> bool:
        """Whether the present stretch of failures is too long to be flapping: half an hour, in 3 to 30 runs."""
        return self.streaks()[-1] >= min(max(HOUR / 2 / (self.period or HOUR), 3), 30)
