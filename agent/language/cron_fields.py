"""Cron expressions as days and times, and back."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import UTC, datetime, time
from itertools import pairwise, product

from cronsim import CronSim

from agent.core.triggers import Cron

_MOST_TIMES_LISTED = 8


@dataclass(frozen=True)
class CronFields:
    """Some times on some days. An empty field means any."""

    times: tuple[time, ...]
    weekdays: tuple[int, ...] = ()
    """Monday is 0."""
    nth: tuple[int, ...] = ()
    """Which of the month's `weekdays`; -1 is the last."""
    days: tuple[int, ...] = ()
    """Of the month; -1 is the last."""
    months: tuple[int, ...] = ()

    @property
    def is_daily(self) -> bool:
        return not (self.weekdays or self.days or self.months)

    @property
    def step_seconds(self) -> int | None:
        """The even spacing of the times, if there are too many to list."""
        seconds = [at.hour * 3600 + at.minute * 60 + at.second for at in self.times]
        steps = {later - earlier for earlier, later in pairwise(seconds)}
        return steps.pop() if len(steps) == 1 and len(seconds) > 4 else None

    def expressions(self) -> list[str]:
        weekdays = [(day + 1) % 7 for day in self.weekdays]
        nth_weekdays = ",".join(f"{day}#{n}" if n > 0 else f"{day}L" for day in weekdays for n in self.nth)
        days = ",".join("L" if day == -1 else str(day) for day in self.days) or "*"
        dates = f"{days} {_field(self.months, 12)} {nth_weekdays or _field(tuple(weekdays), 7)}"
        minutes: dict[tuple[int, int], list[int]] = defaultdict(list)
        for at in sorted(set(self.times)):
            minutes[at.hour, at.second].append(at.minute)
        hours: dict[str, list[int]] = defaultdict(list)
        for (hour, second), of_hour in minutes.items():
            hours[f"{second or ''} {_field(tuple(of_hour), 60)}".strip()].append(hour)
        return [f"{start} {_field(tuple(of_start), 24)} {dates}" for start, of_start in hours.items()]


def write_cron(clauses: Iterable[CronFields]) -> str | list[str]:
    """A cron trigger's `expr`."""
    expressions = list(dict.fromkeys(expression for fields in clauses for expression in fields.expressions()))
    return expressions[0] if len(expressions) == 1 else expressions


def _field(values: tuple[int, ...], size: int) -> str:
    ordered = sorted(set(values))
    if len(ordered) in (0, size):
        return "*"
    if len(ordered) > 2 and ordered == list(range(ordered[0], ordered[-1] + 1)):
        return f"{ordered[0]}-{ordered[-1]}"
    return ",".join(map(str, ordered))


def read_cron(trigger: Cron) -> list[CronFields] | None:
    """One clause for each set of days, or None if plain words can't say it."""
    times: dict[CronFields, set[time]] = defaultdict(set)
    for expression in trigger.expressions:
        cron = CronSim(expression, datetime(2000, 1, 1, tzinfo=UTC))
        if (days := _read_days(cron)) is None:
            return None
        times[days].update(time(*map(int, parts)) for parts in product(cron.hours, cron.minutes, cron.seconds))  # type: ignore[arg-type]
    clauses = [replace(days, times=tuple(sorted(of_days))) for days, of_days in times.items()]
    return clauses if all(len(c.times) <= _MOST_TIMES_LISTED or c.step_seconds for c in clauses) else None


def _read_days(cron: CronSim) -> CronFields | None:
    pairs = {day if isinstance(day, tuple) else (day, 0) for day in cron.weekdays}
    weekdays = sorted({(day - 1) % 7 for day, _ in pairs})
    nth = sorted({n for _, n in pairs})
    days = sorted(day for day in cron.days if isinstance(day, int))
    months = sorted(month for month in cron.months if isinstance(month, int))
    any_weekday, any_day = len(weekdays) == 7 and nth == [0], len(days) == 31
    is_plain = (
        (any_weekday or any_day)
        and (cron.day_and or (any_weekday and any_day))
        and (nth == [0] or (0 not in nth and len(pairs) == len(weekdays) * len(nth)))
        and CronSim.LAST_WEEKDAY not in days
        and (len(months) == 12 or not any_day or nth != [0])
    )
    if not is_plain:
        return None
    return CronFields(
        times=(),
        weekdays=() if any_weekday else tuple(weekdays),
        nth=_last_at_the_end([n for n in nth if n]),
        days=() if any_day else _last_at_the_end(days),
        months=() if len(months) == 12 else tuple(months),
    )


def _last_at_the_end(values: list[int]) -> tuple[int, ...]:
    return (*(value for value in values if value > 0), *(-1 for value in values if value < 0))
