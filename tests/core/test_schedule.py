from datetime import UTC, datetime, timedelta
from itertools import islice, pairwise
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from agent.core.schedule import firings, settle
from agent.core.triggers import Calendar, Cron, Interval, Once

BERLIN = ZoneInfo("Europe/Berlin")


def coming(trigger, after, count):
    after = datetime.fromisoformat(after)
    moments = islice(firings(settle(trigger, after, BERLIN), after), count)
    return [f"{moment.astimezone(BERLIN):%m-%d %H:%M:%S%z}"[:-2] for moment in moments]


@pytest.mark.parametrize(
    ("trigger", "after", "expected"),
    [
        (Cron(expr="0 15 * * 5"), "2027-01-06T10:00+01:00", ["01-08 15:00:00+01", "01-15 15:00:00+01"]),
        (Cron(expr="0 9 * * 7"), "2027-01-06T10:00+01:00", ["01-10 09:00:00+01"]),
        (Cron(expr="0 9 13 * fri"), "2027-01-06T10:00+01:00", ["01-08 09:00:00+01", "01-13 09:00:00+01"]),
        (Cron(expr="@Daily"), "2027-01-06T10:00+01:00", ["01-07 00:00:00+01"]),
        (Cron(expr="*/20 * * * * *"), "2027-01-06T10:00+01:00", ["01-06 10:00:20+01", "01-06 10:00:40+01"]),
        (Cron(expr="0 9 * * *", tz="asia/shanghai"), "2027-01-06T10:00+01:00", ["01-07 02:00:00+01"]),
        (
            Cron(expr=["0 9 * * *", "0 9,21 * * *"]),
            "2027-01-06T08:00+01:00",
            ["01-06 09:00:00+01", "01-06 21:00:00+01", "01-07 09:00:00+01"],
        ),
        (Cron(expr="30 2 * * *"), "2027-03-27T12:00+01:00", ["03-28 03:00:00+02", "03-29 02:30:00+02"]),
        (Cron(expr="30 2 * * *"), "2027-10-30T12:00+02:00", ["10-31 02:30:00+02", "11-01 02:30:00+01"]),
        (Cron(expr="30 2 * * *"), "2027-10-31T02:10+01:00", ["11-01 02:30:00+01"]),
        (
            Calendar(every=2, unit="weeks", start="2027-03-14T02:30"),
            "2027-03-15T00:00+01:00",
            ["03-28 03:00:00+02", "04-11 02:30:00+02"],
        ),
        (
            Calendar(every=1, unit="months", start="2020-01-31T09:00"),
            "2027-02-01T00:00+01:00",
            ["02-28 09:00:00+01", "03-31 09:00:00+02"],
        ),
        (Interval(seconds=3600, start="2027-01-01T00:17"), "2027-01-06T10:00+01:00", ["01-06 10:17:00+01"]),
        (Interval(seconds=60, start="2027-02-01T00:00"), "2027-01-06T10:00+01:00", ["02-01 00:00:00+01"]),
        (Once(at="2027-03-28T02:15:10"), "2027-01-06T10:00+01:00", ["03-28 03:00:00+02"]),
    ],
)
def test_a_trigger_fires_when_crontab_and_the_calendar_say(trigger, after, expected):
    assert coming(trigger, after, len(expected)) == expected


@pytest.mark.parametrize(
    ("expr", "cause"),
    [
        ("* * * *", "five fields"),
        ("61 * * * *", "minute"),
        ("*/90 * * * *", "interval"),
        ("0 0 30 2 *", "day-of-month"),
    ],
)
def test_a_bad_cron_expression_is_refused_with_its_cause(expr, cause):
    with pytest.raises(ValidationError, match=cause):
        Cron(expr=expr)


@given(
    st.integers(0, 23),
    st.sampled_from([0, 30]),
    st.sampled_from(["Europe/Berlin", "America/New_York", "Australia/Lord_Howe", "Asia/Shanghai"]),
    st.datetimes(datetime(2027, 1, 1), datetime(2028, 1, 1), timezones=st.just(UTC)),
)
def test_a_daily_cron_and_a_daily_calendar_agree_and_fire_once_a_day(hour, minute, tz, after):
    cron = list(islice(firings(Cron(expr=f"{minute} {hour} * * *", tz=tz), after), 40))
    calendar = Calendar(every=1, unit="days", start=datetime(2026, 6, 1, hour, minute), tz=tz)
    assert cron == list(islice(firings(calendar, after), 40))
    assert all(timedelta(hours=23) <= later - earlier <= timedelta(hours=25) for earlier, later in pairwise(cron))
