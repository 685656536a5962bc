"""Short ways to make and run tasks."""

from agent.core.task import TaskSpec

MANUAL = {"type": "manual"}
HOURLY = {"type": "cron", "expr": "0 * * * *"}
REMINDER = {"type": "notify", "message": "stretch"}


def once(at):
    return {"type": "once", "at": at}


def command(text, **fields):
    return {"type": "command", "command": text, **fields}


def add(hearth, trigger=MANUAL, action=REMINDER, **fields):
    return hearth.tasks.create(TaskSpec.model_validate({"trigger": trigger, "action": action, **fields}))


def run_now(hearth, task):
    queued = hearth.tasks.run_now(task.id)
    hearth.runner.run(queued)
    return hearth.runs.get(queued.id)


def tick(hearth):
    """What the scheduler does, in this thread."""
    hearth.timetable.queue_due()
    for lane in ("instant", "check", "job", "model"):
        for queued in hearth.runs.startable(lane, hearth.clock.now(), 100):
            hearth.runner.run(queued)


def statuses(hearth, task):
    """Oldest first."""
    return [run.status for run in reversed(hearth.runs.of_task(task.id))]
