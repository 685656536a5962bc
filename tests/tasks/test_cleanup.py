from datetime import timedelta

import pytest

from agent.core.errors import ConflictError
from agent.daemon.upkeep import check_health
from agent.store.database import Database
from agent.store.tasks import TaskStore
from agent.tasks.clock_guard import ClockGuard
from tests.builders import HOURLY, MANUAL, add, command, once, run_now, statuses, tick


def remaining(hearth):
    return {task.id for task in hearth.tasks.all()}


def test_only_finished_one_shots_go_and_failed_ones_later(hearth, clock):
    add(hearth, once("2027-01-06T10:00"), command("echo zebra"), id="completed")
    add(hearth, once("2027-01-06T10:00"), command("false"), id="failed")
    hearth.tasks.update(add(hearth, once("2028-01-01T10:00"), id="cancelled").id, {"status": "cancelled"})
    add(hearth, once("2029-01-01T10:00"), id="pending")
    add(hearth, once("2027-01-06T10:00"), id="paused-one-shot", status="paused")
    add(hearth, HOURLY, id="paused", status="paused")
    add(hearth, {"type": "state", "entity": "sensor.x", "above": 1}, id="rule")
    run_now(hearth, add(hearth, HOURLY, command("false"), id="failing"))
    run_now(hearth, add(hearth, MANUAL, id="manual"))
    tick(hearth)
    hearth.hindsight.retain("The router is in the hall")
    everything, run = remaining(hearth), hearth.runs.of_task("completed")[0]
    assert hearth.hindsight.recall("zebra")

    assert hearth.cleanup.run(clock.now() + timedelta(days=6)).removed_tasks == []
    preview = hearth.cleanup.run(clock.now() + timedelta(days=8), dry_run=True)
    assert remaining(hearth) == everything
    report = hearth.cleanup.run(clock.now() + timedelta(days=8))
    assert sorted(report.removed_tasks) == sorted(preview.removed_tasks) == ["cancelled", "completed"]
    assert (hearth.runs.find(run.id), hearth.traces.find(run.id), hearth.hindsight.recall("zebra")) == (None, None, [])
    assert TaskStore(Database(report.snapshot)).find("completed")

    assert hearth.cleanup.run(clock.now() + timedelta(days=3000)).removed_tasks == ["failed"]
    assert remaining(hearth) == everything - {"completed", "cancelled", "failed"}
    assert hearth.hindsight.recall("router")


def test_it_runs_once_after_each_three_o_clock_and_keeps_seven_snapshots(hearth, clock):
    ran = []
    for _ in range(24 * 9):
        if hearth.cleanup.run_if_due():
            ran.append(clock.now().astimezone(hearth.config.zone).hour)
        clock.advance(hours=1)
    assert ran == [3] * 9
    assert len(list(hearth.home.snapshots.iterdir())) == 7
    clock.advance(days=3)
    assert hearth.cleanup.run_if_due()


@pytest.mark.parametrize("days", [400, -400])
def test_a_wrong_year_holds_one_shots_and_cleanup_until_the_clock_is_back(hearth, clock, days):
    hearth.guard.observe()
    task = add(hearth, once("2027-01-06T12:00"))
    clock.advance(days=days)
    tick(hearth)
    check_health(hearth)
    assert statuses(hearth, task) == []
    assert hearth.cleanup.run_if_due() is None
    with pytest.raises(ConflictError, match="hearth clock trust"):
        hearth.cleanup.run()
    assert [trouble.key for trouble in hearth.alerts.open() if "clock" in trouble.key]
    clock.advance(days=-days, hours=2)
    tick(hearth)
    assert statuses(hearth, task) == ["succeeded"]


def test_a_recurring_task_is_not_stranded_in_the_future_by_a_wrong_year(hearth, clock):
    task = add(hearth, HOURLY)
    clock.advance(days=400)
    tick(hearth)
    clock.advance(days=-400)
    hearth.timetable.realign()
    assert hearth.tasks.get(task.id).next_run_at == task.next_run_at


def test_a_small_correction_does_not_repeat_a_daily_run(hearth, clock):
    task = add(hearth, {"type": "cron", "expr": "0 11 * * *"})
    for minutes in (60, -10, 10):
        clock.advance(minutes=minutes)
        hearth.timetable.realign()
        tick(hearth)
    assert statuses(hearth, task) == ["succeeded"]


def test_a_jump_while_running_is_distrusted_until_it_is_undone_or_vouched_for(database, clock):
    ntp = []
    guard = ClockGuard(database, clock, synchronised=lambda: bool(ntp), uptime=lambda: 0)

    def trusted_after(days):
        clock.advance(days=days)
        guard.observe()
        return guard.is_trusted()

    assert [trusted_after(days) for days in (0, 10, 5, -15, 10)] == [True, False, False, True, False]
    guard.trust()
    assert [trusted_after(days) for days in (0, 10)] == [True, False]
    ntp.append("synchronised")
    assert trusted_after(0)


def test_hearth_alerts_once_when_summaries_stall_and_cleanup_is_overdue(hearth, clock):
    hearth.cleanup.run_if_due()
    run_now(hearth, add(hearth, action=command("echo done")))
    check_health(hearth)
    assert hearth.outbox.recent() == []
    clock.advance(days=2)
    check_health(hearth)
    check_health(hearth)
    assert sorted(notice.text.split()[0] for notice in hearth.outbox.recent()) == ["Summaries", "The"]
    hearth.cleanup.run_if_due()
    check_health(hearth)
    assert hearth.outbox.recent()[0].text == "The nightly cleanup has run again."
