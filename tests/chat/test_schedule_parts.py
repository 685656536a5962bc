"""Orders about some of a task's runs must leave its other runs alone."""

import pytest

from agent.core.schedule import next_runs
from agent.language.describe import describe_trigger

PILLS = "remind me every day at 8am and 8pm to take my pills 吃药"
BINS = "remind me Mondays and Thursdays at 7pm to take out the bins 倒垃圾"
DOCS = "back up /srv/docs to /mnt/d daily at 2am"


def only_task(hearth):
    [task] = hearth.tasks.all()
    return task


@pytest.mark.parametrize(
    ("task", "text", "schedule"),
    [
        (BINS, "remove Thursday from the bins reminder", "every Monday at 19:00"),
        (BINS, "change the bins reminder from Thursday to Friday", "every Monday and Friday at 19:00"),
        (BINS, "倒垃圾不是周四是周五", "every Monday and Friday at 19:00"),
        (BINS, "add Saturday to the bins reminder", "every Monday, Thursday and Saturday at 19:00"),
        (PILLS, "删掉早上的吃药提醒", "every day at 20:00"),
        (PILLS, "把晚上的吃药提醒改到九点", "every day at 08:00 and 21:00"),
        (PILLS, "change the 8am pills reminder to 7am", "every day at 07:00 and 20:00"),
        (DOCS, "run the docs backup at 3am instead of 2am", "every day at 03:00"),
    ],
)
def test_the_days_and_times_that_were_not_named_stay(say, hearth, task, text, schedule):
    say(task)
    say(text)
    assert describe_trigger(only_task(hearth).trigger, "en") == schedule


@pytest.mark.parametrize(
    ("text", "days"),
    [
        ("skip tonight's docs backup", [8, 9, 10, 11, 12]),
        ("skip the next two docs backups", [9, 10, 11, 12, 13]),
        ("cancel Saturday's backup", [7, 8, 10, 11, 12]),
        ("pause the docs backup between January 8 and January 10", [7, 11, 12, 13, 14]),
        ("pause the backup from Friday to Monday", [7, 12, 13, 14, 15]),
        ("1月9日到1月20日暂停文档备份", [7, 8, 21, 22, 23]),
        ("I'm away next week, pause the backup", [7, 8, 9, 10, 18]),
        ("后天不用备份文档", [7, 9, 10, 11, 12]),
        ("stop the backup from January 9", [7, 8]),
    ],
)
def test_only_the_named_runs_are_left_out(say, hearth, clock, text, days):
    say(DOCS)
    say(text)
    assert [run.day for run in next_runs(only_task(hearth), clock.now(), 5)] == days


def test_a_pause_with_only_a_start_asks_for_its_end(talk, say, hearth, clock):
    say(DOCS)
    say_on = talk()
    assert say_on("pause the backup starting Friday").endswith("?")
    say_on("Sunday")
    assert [run.day for run in next_runs(only_task(hearth), clock.now(), 2)] == [7, 11]


@pytest.mark.parametrize(
    ("task", "text"),
    [
        (PILLS, "change the pills reminder to 9pm"),
        (PILLS, "move tonight's pills reminder to 9pm"),
        (BINS, "cancel the bins reminder on Thursday"),
        (DOCS, "move the docs backup to 3am just for tomorrow"),
        (DOCS, "stop the docs backup on weekends"),
        (DOCS, "delete the last docs backup"),
        (DOCS, "delete my documents"),
        (DOCS, "don't pause the docs backup"),
        (DOCS, "pause the docs backup and cancel the bins reminder"),
        (DOCS, "pause everything except the docs backup"),
    ],
)
def test_what_could_mean_less_or_the_opposite_changes_nothing_unasked(say, hearth, task, text):
    say(task)
    say(text)
    assert only_task(hearth).revision == 1
