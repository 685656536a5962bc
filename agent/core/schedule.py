"""The moments at which a trigger fires."""

import calendar
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from heapq import merge
from itertools import chain, count, groupby, islice, takewhile
from zoneinfo import ZoneInfo

from cronsim import CronSim

from agent.core.task import TaskSpec
from agent.core.triggers import Calendar, Cron, Interval, Once, Trigger

_INSTANT = timedelta(microseconds=1)
_LONGEST_DAYS = {"days": 1, "weeks": 7, "months": 31}


def localize(moment: datetime, zone: ZoneInfo) -> datetime:
    """Read a naive time in `zone`. A skipped time becomes the end of the gap; a repeated one, its first pass."""
    if moment.tzinfo:
        return moment
    while (local := moment.replace(tzinfo=zone).astimezone(UTC).astimezone(zone)).replace(tzinfo=None) != moment:
        moment = moment.replace(second=0, microsecond=0) + timedelta(minutes=1)
    return local


def settle(trigger: Trigger, now: datetime, zone: ZoneInfo) -> Trigger:
    """Fill in what a trigger left to its context, so that it means the same after a restart or a move."""
    match trigger:
        case Once():
            return trigger.model_copy(update={"at": localize(trigger.at, zone)})
        case Interval():
            start = localize(trigger.start or now.astimezone(zone).replace(microsecond=0), zone)
            return trigger.model_copy(update={"start": start})
        case Cron() | Calendar():
            return trigger.model_copy(update={"tz": trigger.tz or zone.key})
    return trigger


def firings(trigger: Trigger, after: datetime) -> Iterator[datetime]:
    """Every firing of a settled trigger later than `after`, in UTC."""
    after = after.astimezone(UTC)
    # Python compares times of one zone by their wall clock, which is wrong in the repeated autumn hour.
    moments = (moment.astimezone(UTC) for moment in _candidates(trigger, after))
    return (moment for moment, _ in groupby(moments) if moment > after)


def next_runs(task: TaskSpec, after: datetime, limit: int = 3) -> list[datetime]:
    """The task's next runs in UTC, allowing for its status, a pause with an end, and its end date."""
    return list(islice(runs_after(task, after), limit)) if task.status == "active" else []


def runs_after(task: TaskSpec, after: datetime) -> Iterator[datetime]:
    """Its firings up to its end date, but for those in a pause that has an end."""
    moments = firings(task.trigger, max(after, task.paused_until - _INSTANT) if task.paused_until else after)
    if task.paused_until and (pause_begins := task.paused_from):
        begins = min(pause_begins, task.paused_until)
        moments = chain(takewhile(lambda moment: moment < begins, firings(task.trigger, after)), moments)
    return takewhile(lambda moment: not task.until or moment <= task.until, moments)


def period(trigger: Trigger, now: datetime) -> timedelta | None:
    """The mean time between the coming firings, or None for a trigger that keeps no rhythm."""
    moments = list(islice(firings(trigger, now), 8))
    return (moments[-1] - moments[0]) / (len(moments) - 1) if len(moments) > 1 else None


def _candidates(trigger: Trigger, after: datetime) -> Iterator[datetime]:
    match trigger:
        case Once():
            yield trigger.at
        case Interval():
            start, step = (trigger.start or after).astimezone(UTC), timedelta(seconds=trigger.seconds)
            yield from (start + step * n for n in count(max(0, (after - start) // step)))
        case Cron():
            local = after.astimezone(ZoneInfo(trigger.tz or "UTC"))
            yield from merge(*(CronSim(expr, local) for expr in trigger.expressions), key=datetime.timestamp)
        case Calendar():
            yield from _calendar_steps(trigger, after)


def _calendar_steps(trigger: Calendar, after: datetime) -> Iterator[datetime]:
    zone = ZoneInfo(trigger.tz or "UTC")
    start = trigger.start.astimezone(zone) if trigger.start.tzinfo else trigger.start
    start = start.replace(tzinfo=None)
    days = _LONGEST_DAYS[trigger.unit] * trigger.every
    for n in count(max(0, (after.replace(tzinfo=None) - start).days // days - 1)):
        local = add_months(start, n * trigger.every) if trigger.unit == "months" else start + timedelta(days=n * days)
        yield localize(local, zone)


def add_months(moment: datetime, months: int) -> datetime:
    """The same day some months on, or the last day of a month that is too short."""
    year, month = divmod(moment.year * 12 + moment.month - 1 + months, 12)
    return moment.replace(year=year, month=month + 1, day=min(moment.day, calendar.monthrange(year, month + 1)[1]))
