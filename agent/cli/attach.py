"""hearth exec"""

import shlex
import signal
import sys
import threading
from contextlib import closing
from typing import Annotated

import typer

from agent.actions.command import outcome_of
from agent.actions.context import RunContext
from agent.actions.process import execute_attached
from agent.actions.protocol import job_environment
from agent.core.errors import ConflictError, HearthError, NotFoundError
from agent.core.run import Outcome, Run
from agent.core.task import Task
from agent.daemon.parts import Hearth
from agent.daemon.presence import is_running
from agent.tasks import edits

# As sysexits(3), timeout(1) and the shell have them.
_STILL_RUNNING, _TIMED_OUT, _CANNOT_START, _SIGNALLED = 75, 124, 127, 128


def run_as_task(
    task: Annotated[str, typer.Option(metavar="NAME", help="The task to record the run under; made if need be.")],
    command: Annotated[list[str], typer.Argument(metavar="-- COMMAND...")],
) -> None:
    """Run a command with a task's notes, summaries and alerts, passing its output and exit code through."""
    stop, caught = threading.Event(), list[int]()

    def on_signal(number: int, _frame: object) -> None:
        caught.append(number)
        stop.set()

    def work(context: RunContext) -> Outcome:
        return outcome_of(execute_attached(command, context, job_environment(context)), context)

    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, on_signal)
    with closing(Hearth.open()) as hearth:
        saved = _task_for(hearth, task, command)
        try:
            run = hearth.runner.run_attached(saved, work, stop)
        except ConflictError as error:
            print(f"hearth: {error}", file=sys.stderr)
            raise typer.Exit(_STILL_RUNNING) from None
        if not is_running(hearth.home):
            hearth.delivery.flush()
    if run.exit_code is None:
        print(f"hearth: {run.result}", file=sys.stderr)
    raise typer.Exit(_SIGNALLED + caught[0] if caught else _exit_code(run))


def _task_for(hearth: Hearth, name: str, command: list[str]) -> Task:
    action = {"type": "command", "command": shlex.join(command)}
    with hearth.tasks.batch():
        try:
            task = hearth.tasks.get(name)
        except NotFoundError:
            return hearth.tasks.create(edits.parse({"id": name, "trigger": {"type": "manual"}, "action": action}))
        if task.action.type != "command":
            raise HearthError(f"The task {name!r} is a {task.action.type} task. Choose another name.")
        # A task that Hearth schedules keeps its own command.
        return hearth.tasks.update(name, {"action": action}) if task.trigger.type == "manual" else task


def _exit_code(run: Run) -> int:
    if run.exit_code is None:
        return _TIMED_OUT if run.status == "timed_out" else _CANNOT_START
    return run.exit_code if run.exit_code >= 0 else _SIGNALLED - run.exit_code
