from datetime import datetime, time, timedelta
from itertools import islice
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agent.core.schedule import firings, localize, settle
from agent.core.triggers import Calendar, Cron, Interval, Once
from agent.language.cron_fields import CronFields
from agent.language.describe import describe_trigger
from agent.language.sentence import Sentence
from agent.language.times.amend import amend, words_of
from agent.language.times.compose import compose
from agent.language.times.hours import TimeError
from agent.language.times.phrases import clauses, find_duration, find_phrases, find_window, without_phrases

ZONE = ZoneInfo("Europe/Berlin")
NOW = datetime(2027, 1, 6, 10, tzinfo=ZONE)  # a Wednesday


def said(text):
    return clauses(find_phrases(Sentence.of(text), expected=True))


def runs(trigger, count=2):
    return list(islice(firings(settle(trigger, NOW, ZONE), NOW), count))


def shown(trigger):
    return " ".join(f"{run.astimezone(ZONE):%m-%d/%H:%M}" for run in runs(trigger))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("in 45 minutes", "01-06/10:45"),
        ("every 45 minutes", "01-06/10:45 01-06/11:30"),
        ("in an hour and a half", "01-06/11:30"),
        ("at quarter to eight tonight", "01-06/19:45"),
        ("tonight at midnight", "01-07/00:00"),
        ("today at 4", "01-06/16:00"),
        ("tomorrow 9:30", "01-07/09:30"),
        ("Wednesday at 9am", "01-13/09:00"),
        ("next Monday at noon", "01-11/12:00"),
        ("Friday the 15th at 9am", "01-15/09:00"),
        ("in 3 days at 10pm", "01-09/22:00"),
        ("15 minutes before 3pm", "01-06/14:45"),
        ("tomorrow at 3pm New York time", "01-07/21:00"),
        ("every night at 2:30", "01-07/02:30 01-08/02:30"),
        ("every Monday to Friday at 7am", "01-07/07:00 01-08/07:00"),
        ("every day except Thursday at 7am", "01-08/07:00 01-09/07:00"),
        ("Thursdays at 7am and Fridays at 9am", "01-07/07:00 01-08/09:00"),
        ("every other Sunday at 4am", "01-10/04:00 01-24/04:00"),
        ("on the last day of every month at 11pm", "01-31/23:00 02-28/23:00"),
        ("the first Monday of each month at 9am", "02-01/09:00 03-01/09:00"),
        ("every year on March 1 and April 5 at 9am", "03-01/09:00 04-05/09:00"),
        ("every 2 hours from 9 to 5 on weekdays", "01-06/11:00 01-06/13:00"),
        ("every hour at quarter past", "01-06/10:15 01-06/11:15"),
        ("一个半小时后", "01-06/11:30"),
        ("大后天早上差一刻八点", "01-09/07:45"),
        ("今晚十二点", "01-07/00:00"),
        ("今晚凌晨两点", "01-07/02:00"),
        ("中午一点半", "01-06/13:30"),
        ("下周三上午十点", "01-13/10:00"),
        ("每週二和週四下午４：３０", "01-07/16:30 01-12/16:30"),
        ("每周一三五晚上七点", "01-06/19:00 01-08/19:00"),
        ("每周五晚上12点", "01-09/00:00 01-16/00:00"),
        ("每天早上8点和晚上8点", "01-06/20:00 01-07/08:00"),
        ("每隔一天晚上九点", "01-06/21:00 01-08/21:00"),
        ("每月最后一个周五下午5点", "01-29/17:00 02-26/17:00"),
        ("每天9点到18点每小时", "01-06/11:00 01-06/12:00"),
    ],
)
def test_time_words_give_the_runs_that_they_name(text, expected):
    schedule = compose(said(text), NOW)
    assert (shown(schedule.trigger), schedule.guessed) == (expected, False)


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("tomorrow", "no_clock"),
        ("twice a day", "no_clock"),
        ("every week at 9am", "no_day"),
        ("at 1am and 1pm", "no_day"),
        ("tomorrow at 4", "half"),
        ("每天7点", "half"),
        ("today at 8am", "past"),
        ("这周一下午3点", "past"),
        ("February 30 at 9am", "impossible"),
        ("明天25点", "impossible"),
        ("Monday the 15th at 9am", "wrong_weekday"),
        ("on 3/4 at 9am", "unclear"),
        ("at 5pm or 6pm", "unclear"),
        ("the last weekday of each month at 9am", "unclear"),
        ("农历八月十五晚上8点", "unclear"),
    ],
)
def test_words_that_settle_no_schedule_say_what_is_wrong(text, problem):
    with pytest.raises(TimeError, match=problem):
        compose(said(text), NOW)


@pytest.mark.parametrize(
    "text", ["next Saturday at 8am", "Sundays at midnight", "biweekly on Monday at 9am", "每隔两天早上8点"]
)
def test_words_that_people_use_differently_are_a_guess(text):
    assert compose(said(text), NOW).guessed


def test_a_start_and_an_end_bound_a_schedule():
    schedule = compose(said("every day at 4am starting next Monday until March 1"), NOW)
    assert (schedule.starts, schedule.until) == (
        datetime(2027, 1, 11, tzinfo=ZONE),
        datetime(2027, 3, 1, 23, 59, 59, tzinfo=ZONE),
    )


def test_days_follow_the_calendar_across_a_clock_change_and_hours_do_not():
    saturday = datetime(2027, 3, 27, 12, tzinfo=ZONE)
    assert compose(said("in 1 day"), saturday).trigger.at.hour == 12
    assert compose(said("in 24 hours"), saturday).trigger.at.hour == 13


@pytest.mark.parametrize(
    ("expr", "change", "expected"),
    [
        ("0 15 * * 5", "Saturday", "every Saturday at 15:00"),
        ("0 15 * * 5", "4", "every Friday at 16:00"),
        ("0 15 * * 5", "daily", "every day at 15:00"),
        ("0 7 * * 1-5", "7点半", "every Monday to Friday at 07:30"),
        ("0 4 1 * *", "the 15th", "on the 15th of every month at 04:00"),
        ("0 4 * * *", "every 6 hours", "every 6 hours"),
    ],
)
def test_a_correction_changes_only_what_it_names(expr, change, expected):
    trigger = compose(amend(words_of(Cron(expr=expr)), said(change)), NOW).trigger
    assert describe_trigger(trigger, "en") == expected


def test_windows_and_lengths_for_device_rules():
    assert find_window(Sentence.of("only between 10pm and 6am"))[0] == (time(22), time(6))
    assert find_window(Sentence.of("晚上10点到早上6点"))[0] == (time(22), time(6))
    assert find_duration(Sentence.of("超过30度持续15分钟"))[0] == timedelta(minutes=15)


def some(values, most):
    return st.lists(st.sampled_from(values), min_size=1, max_size=most, unique=True).map(tuple)


_clock = st.builds(time, st.integers(0, 23), st.integers(0, 59))
_times = st.lists(_clock, min_size=1, max_size=3, unique=True).map(tuple)
_stepped = st.builds(
    lambda first, step, count: tuple(time(*divmod(first * 60 + step * n, 60)) for n in range(count)),
    st.integers(0, 8),
    st.sampled_from([5, 20, 30, 60, 90]),
    st.integers(5, 10),
)
_fields = st.one_of(
    st.builds(CronFields, _times | _stepped),
    st.builds(CronFields, _times | _stepped, weekdays=some(range(7), 6)),
    st.builds(CronFields, _times, weekdays=some(range(7), 2), nth=some([1, 2, 3, 4, -1], 2)),
    st.builds(CronFields, _times, days=some([*range(1, 32), -1], 3)),
    st.builds(CronFields, _times, days=some(range(1, 29), 2), months=some(range(1, 13), 2)),
)
_moment = st.datetimes(datetime(2027, 1, 7), datetime(2029, 1, 1)).map(lambda at: at.replace(microsecond=0))
_triggers = st.one_of(
    _fields.map(lambda fields: Cron(expr=fields.expressions())),
    st.sampled_from(["*/5 * * * *", "0 */6 * * 0,6", "@hourly"]).map(lambda expr: Cron(expr=expr)),
    _moment.map(lambda at: Once(at=localize(at, ZONE))),
    st.builds(Interval, seconds=st.integers(1, 100_000) | st.integers(1, 500).map(lambda n: n * 3600)),
    st.builds(Calendar, every=st.integers(2, 12), unit=st.sampled_from(["days", "weeks", "months"]), start=_moment),
)


@settings(max_examples=400)
@given(_triggers, st.sampled_from(["en", "zh"]))
def test_a_schedule_put_into_words_and_read_back_gives_the_same_runs(trigger, language):
    sentence = Sentence.of(describe_trigger(trigger, language))
    phrases = find_phrases(sentence)
    assert not without_phrases(sentence, phrases).drop("[()]")
    assert runs(compose(clauses(phrases), NOW, machine_hours=True).trigger, 12) == runs(trigger, 12)


_WORDS = (
    "every other at in on the 0 7 31 99999999 9am 25:61 2/30 next last Friday night March days and to from until"
    " except 每 隔 天 周五 点 半 月 后 到 最后一个 三十"
)


@settings(max_examples=400)
@given(st.lists(st.sampled_from(_WORDS.split()), max_size=8).map(" ".join))
def test_any_jumble_of_time_words_gives_runs_ahead_or_a_question(text):
    try:
        trigger = compose(said(text), NOW).trigger
    except TimeError:
        return
    assert runs(trigger, 1)
