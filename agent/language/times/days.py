"""The calendar days that time words point to."""

import calendar
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta

from agent.core.schedule import add_months
from agent.language.times.hours import TimeError
from agent.language.times.when import When

_YEARS_SEARCHED = 9  # the longest wait for a 29 February


def month_days(when: When) -> list[tuple[tuple[int, ...], tuple[int, ...]]]:
    """Pairs of months and days. "March 1 and April 5" is two dates, not four."""
    pairs = [(when.months, when.days)]
    if len(when.whole_dates) > 1:
        pairs = [((month,), (day,)) for month, day in when.whole_dates]
    for months, days in pairs:
        if any(not 1 <= month <= 12 for month in months):
            raise TimeError("impossible")
        longest = max((calendar.monthrange(2000, month)[1] for month in months), default=31)
        if any(day == 0 or day > longest for day in days):
            raise TimeError("impossible")
    return pairs


def is_pinned(when: When) -> bool:
    """Whether the day is fixed, rather than the next that fits."""
    ahead = (when.days_ahead, when.weeks_ahead, when.months_ahead, when.years_ahead, when.year)
    return when.says_next or any(n is not None for n in ahead)


def is_next_in_doubt(when: When, today: date) -> bool:
    """On a Wednesday, "next Saturday" is in three days to some people and in ten to others."""
    return when.says_next and (when.weekdays[0] > today.weekday() or (today.weekday(), when.weekdays[0]) == (6, 0))


def matching_days(when: When, today: date) -> Iterator[date]:
    """Every day that fits the words, earliest first. Only a pinned day can be before today."""
    first, last = span(when, today)
    pairs = month_days(when)
    for offset in range((last - first).days + 1):
        day = first + timedelta(offset)
        if _fits_weekday(when, day) and any(_fits_date(months, days, day) for months, days in pairs):
            yield day


def span(when: When, today: date) -> tuple[date, date]:
    """The first and last day of the day, week, month or year that the words pin down."""
    if when.same_day or when.days_ahead is not None:
        day = _months_on(today, when.months_ahead or 0) + timedelta(when.days_ahead or 0)
        return _week(day) if when.same_day and when.weekdays else (day, day)
    if when.weeks_ahead is not None or when.says_next:
        return _week(today + timedelta(weeks=1 if when.weeks_ahead is None else when.weeks_ahead))
    if when.months_ahead is not None:
        first = _months_on(today.replace(day=1), when.months_ahead)
        return first, _months_on(first, 1) - timedelta(1)
    if when.year or when.years_ahead is not None:
        year = when.year or today.year + (when.years_ahead or 0)
        return date(year, 1, 1), date(year, 12, 31)
    return today, today + timedelta(366 * _YEARS_SEARCHED)


def stretch(when: When, today: date) -> tuple[date, date]:
    """The first run of days that fit: one day for "Friday", seven for "next week", all of "March"."""
    days = matching_days(when, today)
    first = last = next(days, None)
    if first is None or last is None:
        raise TimeError("impossible")
    while next(days, None) == last + timedelta(1):
        last += timedelta(1)
    return first, last


def _week(day: date) -> tuple[date, date]:
    monday = day - timedelta(day.weekday())
    return monday, monday + timedelta(6)


def _months_on(day: date, months: int) -> date:
    return add_months(datetime.combine(day, time()), months).date()


def _fits_weekday(when: When, day: date) -> bool:
    places = {(day.day - 1) // 7 + 1, -1 if (day + timedelta(7)).month != day.month else 0}
    return (not when.weekdays or day.weekday() in when.weekdays) and (not when.nth or bool(places & set(when.nth)))


def _fits_date(months: tuple[int, ...], days: tuple[int, ...], day: date) -> bool:
    is_last = (day + timedelta(1)).day == 1
    return (not months or day.month in months) and (not days or day.day in days or (is_last and -1 in days))
