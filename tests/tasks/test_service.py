import pytest

from agent.core.caller import Caller
from agent.core.errors import BusyError, ConflictError, ForbiddenError, HearthError, NotFoundError
from agent.core.task import TaskSpec
from tests.builders import HOURLY, MANUAL, REMINDER, add, command, once, run_now, statuses, tick

SATELLITE = Caller("kitchen", "chat", "kitchen")


def test_an_edit_changes_only_the_named_field_and_keeps_a_revision(hearth):
    task = add(hearth, HOURLY, command("true", cwd="/"), retries=2)
    edited = hearth.tasks.update(task.id, {"action": {"command": "false"}})
    assert (edited.action.command, edited.action.cwd, edited.retries) == ("false", "/", 2)
    assert edited.next_run_at == task.next_run_at
    assert [revision.after.action.command for revision in hearth.tasks.revisions(task.id)] == ["false", "true"]


def test_a_new_type_replaces_the_whole_trigger(hearth):
    edited = hearth.tasks.update(add(hearth, HOURLY).id, {"trigger": MANUAL})
    assert (edited.trigger.type, edited.next_run_at) == ("manual", None)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [({"id": "other"}, "id:"), ({"trigger": {"expr": "soon"}}, "five fields"), ({"channel": "pigeon"}, "channel:")],
)
def test_a_bad_edit_names_its_cause_and_changes_nothing(hearth, changes, cause):
    task = add(hearth, HOURLY)
    with pytest.raises(HearthError, match=cause):
        hearth.tasks.update(task.id, changes)
    assert hearth.tasks.get(task.id) == task


def test_undo_walks_back_through_delete_edit_and_create(hearth):
    task = add(hearth, HOURLY)
    hearth.tasks.update(task.id, {"action": {"message": "walk"}})
    hearth.tasks.delete(task.id)
    with pytest.raises(NotFoundError):
        hearth.tasks.get(task.id)
    hearth.tasks.undo()
    assert hearth.tasks.get(task.id).action.message == "walk"
    hearth.tasks.undo()
    assert hearth.tasks.get(task.id).action.message == "stretch"
    assert hearth.tasks.get(task.id).next_run_at == task.next_run_at
    hearth.tasks.undo()
    assert hearth.tasks.all() == []
    assert hearth.tasks.undo() == []


def test_one_undo_takes_back_a_batch_and_only_the_callers_own(hearth):
    tasks = [add(hearth), add(hearth)]
    with hearth.tasks.batch():
        for task in tasks:
            hearth.tasks.delete(task.id)
    assert hearth.tasks.undo(SATELLITE) == []
    assert len(hearth.tasks.undo()) == 2
    assert len(hearth.tasks.all()) == 2


def test_a_chat_token_manages_reminders_and_nothing_else(hearth):
    shell, reminder = add(hearth, action=command("true")), add(hearth)
    for forbidden in (
        lambda: hearth.tasks.create(TaskSpec(trigger=MANUAL, action=command("true")), SATELLITE),
        lambda: hearth.tasks.update(reminder.id, {"action": command("true")}, SATELLITE),
        lambda: hearth.tasks.update(shell.id, {"action": REMINDER}, SATELLITE),
        lambda: hearth.tasks.run_now(shell.id, SATELLITE),
    ):
        with pytest.raises(ForbiddenError):
            forbidden()
    assert hearth.tasks.pause(reminder.id, SATELLITE).status == "paused"


def test_a_finished_one_shot_runs_again_only_when_given_a_new_time(hearth, clock):
    task = add(hearth, once("2027-01-06T10:05"))
    hearth.tasks.update(task.id, {"trigger": {"at": "2027-01-06T10:10"}})
    clock.advance(minutes=10)
    tick(hearth)
    with pytest.raises(ConflictError):
        hearth.tasks.resume(task.id)
    hearth.tasks.undo()
    tick(hearth)
    assert statuses(hearth, task) == ["succeeded"]
    hearth.tasks.update(task.id, {"trigger": {"at": "2027-01-06T10:20"}})
    clock.advance(minutes=10)
    tick(hearth)
    assert statuses(hearth, task) == ["succeeded", "succeeded"]


def test_running_a_one_shot_early_is_its_one_run(hearth, clock):
    task = add(hearth, once("2027-01-06T11:00"))
    run_now(hearth, task)
    clock.advance(hours=2)
    tick(hearth)
    assert statuses(hearth, task) == ["succeeded"]
    assert hearth.tasks.get(task.id).status == "completed"


def test_a_one_shot_paused_over_its_time_runs_when_resumed(hearth, clock):
    task = add(hearth, once("2027-01-06T11:00"))
    clock.advance(hours=2)
    hearth.timetable.queue_due()
    hearth.tasks.pause(task.id)
    tick(hearth)
    assert statuses(hearth, task) == ["skipped"]
    hearth.tasks.resume(task.id)
    tick(hearth)
    assert statuses(hearth, task) == ["skipped", "succeeded"]


def test_the_queue_is_bounded_but_never_refuses_a_reminder(hearth):
    hearth.config = hearth.config.model_copy(update={"tasks": hearth.config.tasks.model_copy(update={"queue_size": 1})})
    first, second = add(hearth, action=command("true")), add(hearth, action=command("true"))
    assert hearth.tasks.run_now(first.id).id == hearth.tasks.run_now(first.id).id
    with pytest.raises(BusyError):
        hearth.tasks.run_now(second.id)
    assert hearth.tasks.run_now(add(hearth).id).status == "queued"
