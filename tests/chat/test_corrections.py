from datetime import timedelta

import pytest

from agent.core.run import Outcome
from agent.tasks.edits import fields_of

PHOTOS = "back up /srv/photos to /mnt/a every Friday at 3pm, keep 30 days"


def differences(before, after):
    old, new = (fields_of(task) | fields_of(task)["action"] | fields_of(task)["trigger"] for task in (before, after))
    return {name: value for name, value in new.items() if old.get(name) != value and name not in ("action", "trigger")}


@pytest.mark.parametrize(
    ("text", "changed"),
    [
        ("From now on back up to /mnt/b", {"destination": "/mnt/b"}),
        ("以后备份到 /mnt/b", {"destination": "/mnt/b"}),
        ("change the photo backup from /mnt/a to /mnt/b", {"destination": "/mnt/b"}),
        ("back up from /srv/pics instead", {"source": "/srv/pics", "name": "pics backup"}),
        ("以后改到周六", {"expr": "0 15 * * 6"}),
        ("move the photo backup to 4", {"expr": "0 16 * * 5"}),
        ("把照片备份改成每天凌晨两点半", {"expr": "30 2 * * *"}),
        ("run the photo backup on Sundays instead", {"expr": "0 15 * * 0"}),
        ("make the backup an hour earlier", {"expr": "0 14 * * 5"}),
        ("keep 60 days", {"keep_days": 60}),
        ("keep the photo backups for 60 days", {"keep_days": 60}),
        ("increase the retention by 10 days", {"keep_days": 40}),
        ("照片备份少保留10天", {"keep_days": 20}),
        ("move it to Saturday, no, Sunday", {"expr": "0 15 * * 0"}),
        ("rename the photo backup to Family pictures", {"name": "Family pictures"}),
        ("保留天数改成两周", {"keep_days": 14}),
        ("also exclude *.tmp", {"exclude": ["*.tmp"]}),
        ("pause the photo backup", {"status": "paused"}),
        ("先别备份照片了", {"status": "paused"}),
        ("pause until Monday", {"paused_until": "2027-01-11T00:00:00+01:00"}),
        ("暂停到下周三", {"paused_until": "2027-01-13T00:00:00+01:00"}),
        ("pause the backup for 2 weeks", {"paused_until": "2027-01-20T10:00:00+01:00"}),
        ("skip this week", {"paused_until": "2027-01-11T00:00:00+01:00"}),
        ("skip the next backup", {"paused_until": "2027-01-09T00:00:00+01:00"}),
        ("don't back up this Friday", {"paused_until": "2027-01-09T00:00:00+01:00"}),
        ("stop the backup after March 1", {"until": "2027-03-01T23:59:59+01:00"}),
        ("照片备份到三月底为止", {"until": "2027-03-31T23:59:59+02:00"}),
        ("cancel the backup", {"status": "cancelled"}),
    ],
)
def test_a_correction_in_a_new_conversation_changes_only_what_it_names(say, hearth, model, text, changed):
    say(PHOTOS)
    before = hearth.tasks.get("photos-backup")
    say(text)
    assert differences(before, hearth.tasks.get("photos-backup")) == changed
    say("undo")
    assert fields_of(hearth.tasks.get("photos-backup")) == fields_of(before)
    assert model.requests == []


def test_a_path_that_could_be_either_end_is_asked_about_and_copies_are_offered(talk, say, hearth):
    say(PHOTOS)
    say_on = talk()
    assert say_on("改到 /mnt/b").endswith("是新的来源，还是新的目的地？")
    receipt = say_on("目的地")
    assert "目的地 /mnt/a → /mnt/b" in receipt
    assert "旧的备份仍留在 /mnt/a" in receipt
    assert receipt.endswith("要把它们复制到 /mnt/b 吗？")
    say_on("好")
    assert hearth.tasks.get("photos-backup").action.copy_from == "/mnt/a"
    assert len(hearth.runs.open_runs("photos-backup")) == 1


def test_undo_works_while_an_offer_is_open(talk, say, hearth):
    say(PHOTOS)
    say_on = talk()
    say_on("from now on back up to /mnt/b")
    assert "destination /mnt/b → /mnt/a" in say_on("undo")
    say_on("yes")
    assert hearth.runs.of_task("photos-backup") == []


@pytest.mark.parametrize("answer", ["1", "the first", "the docs one", "文档那个"])
def test_when_several_tasks_match_it_asks_which(talk, say, hearth, answer):
    say(PHOTOS)
    say("back up /srv/docs to /mnt/d daily at 1am")
    say_on = talk()
    assert say_on("pause the backup").endswith("Which one do you mean?")
    say_on(answer)
    assert {task.id: task.status for task in hearth.tasks.all()} == {"photos-backup": "active", "docs-backup": "paused"}


def test_it_means_the_task_that_the_conversation_last_spoke_of(talk, say, hearth):
    say("back up /srv/docs to /mnt/d daily at 1am")
    say_on = talk()
    say_on(PHOTOS)
    say_on("run it now")
    assert [run.task_id for run in hearth.runs.latest()] == ["photos-backup"]


def test_after_talk_with_the_model_it_may_not_mean_a_task(talk, say, hearth, model):
    say(PHOTOS)
    model.replies = ["Roses are red."]
    say_on = talk()
    say_on("write me a poem")
    assert say_on("delete it").startswith("I would delete")
    assert len(hearth.tasks.all()) == 1


def test_deleting_in_bulk_needs_a_yes_and_is_one_undo(talk, say, hearth):
    say(PHOTOS)
    say("remind me tomorrow at 9am to call the dentist")
    say_on = talk()
    say_on("delete all tasks")
    assert len(hearth.tasks.all()) == 2
    say_on("yes")
    assert hearth.tasks.all() == []
    say_on("undo")
    assert len(hearth.tasks.all()) == 2


def test_cancelling_one_day_of_a_daily_alarm_keeps_the_others(say, hearth):
    say("wake me every day at 7am")
    say("cancel tomorrow's alarm")
    assert f"{hearth.tasks.next_runs(hearth.tasks.all()[0])[0]:%d %H:%M}" == "08 07:00"


@pytest.mark.parametrize(
    "text", ["cancel the dentist reminder", "skip tomorrow", "From now on answer briefly", "move the sofa to the left"]
)
def test_words_that_fit_no_task_change_none(say, hearth, text):
    say(PHOTOS)
    say(text)
    assert [task.revision for task in hearth.tasks.all()] == [1]


@pytest.mark.parametrize("request_text", ["remind me at 10:05 to stir", "remind me every day at 10:05 to stir"])
@pytest.mark.parametrize("snooze", ["snooze 10 minutes", "snooze", "remind me again in 10 minutes", "10分钟后再提醒我"])
def test_snooze_brings_back_the_reminder_that_went_off(say, hearth, clock, request_text, snooze):
    say(request_text)
    clock.advance(minutes=5)
    run = hearth.tasks.run_now(hearth.tasks.all()[0].id)
    hearth.runs.finish(run.id, Outcome("succeeded", "stir"), clock.now())
    say(snooze)
    assert ("stir", clock.now() + timedelta(minutes=10)) in [
        (task.action.message, task.next_run_at) for task in hearth.tasks.all()
    ]
