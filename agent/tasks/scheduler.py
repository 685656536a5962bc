"""The clock. APScheduler only wakes the loop on time; the rows say what is due."""

from datetime import UTC, datetime

from apscheduler.executors.debug import DebugExecutor
from apscheduler.schedulers.background import BackgroundScheduler
from apscheduler.triggers.base import BaseTrigger

from agent.core.loop import Loop
from agent.core.schedule import next_runs
from agent.core.task import Task
from agent.store.database import Database
from agent.store.tasks import TaskStore
from agent.tasks.clock_guard import ClockGuard
from agent.tasks.pool import Pool
from agent.tasks.timetable import Timetable


class _TaskTrigger(BaseTrigger):  # type: ignore[misc]
    """APScheduler's own cron trigger is not crontab: to it, weekday 5 is Saturday."""

    def __init__(self, task: Task) -> None:
        self._task = task

    def get_next_fire_time(self, _previous: datetime | None, now: datetime) -> datetime | None:
        return next(iter(next_runs(self._task, now, 1)), None)


class Scheduler:
    def __init__(self, database: Database, guard: ClockGuard, timetable: Timetable, pool: Pool) -> None:
        self._tasks, self._guard, self._timetable, self._pool = TaskStore(database), guard, timetable, pool
        # Waking is instant, so it is done in APScheduler's own thread, which is what DebugExecutor does.
        self._alarms = BackgroundScheduler(timezone=UTC, executors={"default": DebugExecutor()})
        # The beat catches what no alarm announces: retries, a changed clock, and rows from other processes.
        self._loop = Loop("scheduler", self._step, seconds=1)
        self._revision_mark = 0

    def start(self) -> None:
        self._timetable.realign()
        self._alarms.start()
        self._loop.start()

    def wake(self) -> None:
        self._loop.wake()

    def stop(self) -> None:
        self._loop.stop()
        self._alarms.shutdown(wait=False)
        self._pool.stop()

    def _step(self) -> None:
        if self._guard.observe():
            self._timetable.realign()
            self._revision_mark = 0
        self._timetable.queue_due()
        self._pool.fill(on_vacancy=self.wake)
        changed, self._revision_mark = self._tasks.changed_since(self._revision_mark)
        for task in changed:
            if task.next_run_at:
                trigger = _TaskTrigger(task)
                self._alarms.add_job(self.wake, trigger, id=task.id, replace_existing=True, misfire_grace_time=None)
            elif self._alarms.get_job(task.id):
                self._alarms.remove_job(task.id)
