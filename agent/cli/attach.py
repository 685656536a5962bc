"""hearth exec"""

import os
import shlex
import signal
import sys
import threading
from contextlib import closing
from typing import Annotated, NoReturn

import apsw
import typer

from agent.actions.command import outcome_of
from agent.actions.context import RunContext, StoppedError
from agent.actions.process import execute_attached
from agent.actions.protocol import job_environment
from agent.core.actions import Command
from agent.core.errors import ConflictError, HearthError, NotFoundError
from agent.core.fields import LONGEST_TEXT
from agent.core.run import Outcome
from agent.core.task import Task
from agent.daemon.parts import Hearth
from agent.daemon.presence import is_running
from agent.store.tasks import TaskStore
from agent.tasks import edits

# As sysexits(3), timeout(1) and the shell have them.
_STILL_RUNNING, _TIMED_OUT, _CANNOT_START, _SIGNALLED = 75, 124, 127, 128


def run_as_task(
    task: Annotated[str, typer.Option(metavar="NAME", help="The task to record the run under; made if need be.")],
    command: Annotated[list[str], typer.Argument(metavar="-- COMMAND...")],
) -> None:
    """Run a command with a task's notes, summaries and alerts, passing its output and exit code through."""
    job = _Job(task, command)
    try:
        with closing(Hearth.open()) as hearth:
            job.run(hearth)
    except _WrongTaskError:
        raise
    except ConflictError as error:
        _warn(error)
        raise typer.Exit(_STILL_RUNNING) from None
    except (HearthError, OSError, apsw.Error) as error:
        # A typo in Hearth's config, or its full disk, must not stop a job that worked before Hearth came.
        _warn(f"this run is not recorded: {error}")
        if job.exit_code is None:
            _become(command)
    raise typer.Exit(_SIGNALLED + job.signals[0] if job.signals else job.exit_code or 0)


class _WrongTaskError(HearthError):
    pass


class _Job:
    def __init__(self, name: str, argv: list[str]) -> None:
        self._argv, self._action, self._stop = argv, Command(command=_storable(argv)), threading.Event()
        self._spec = edits.parse({"id": name, "trigger": {"type": "manual"}, "action": self._action})
        self._name = name
        self.signals: list[int] = []
        self.exit_code: int | None = None
        """None until an attempt has been made to start the command."""

    def run(self, hearth: Hearth) -> None:
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            signal.signal(number, self._on_signal)
        saved = self._find_or_create(hearth)
        # The summary must name the command that really ran, whatever the task has saved.
        as_run = saved.model_copy(update={"action": self._action})
        run = hearth.runner.run_attached(as_run, lambda context: self._work(hearth, saved, context), self._stop)
        if self.exit_code is None:
            raise HearthError(run.result)
        if run.exit_code is None:
            _warn(run.result)
        hearth.guard.note_if_trusted()
        if not is_running(hearth.home):
            hearth.delivery.flush()

    def _find_or_create(self, hearth: Hearth) -> Task:
        with hearth.tasks.batch():
            try:
                task = hearth.tasks.get(self._name)
            except NotFoundError:
                return hearth.tasks.create(self._spec)
        if task.action.type != "command":
            raise _WrongTaskError(f"The task {self._name!r} is a {task.action.type} task. Choose another name.")
        return task

    def _work(self, hearth: Hearth, saved: Task, context: RunContext) -> Outcome:
        # A task follows its crontab line as that changes. A command that its owner wrote for it stays.
        line = self._action.command
        previous = Command(command=str(context.state.get("exec", line)))
        if saved.trigger.type == "manual" and saved.action == previous != self._action:
            hearth.tasks.update(saved.id, {"action": {"command": line}})
        TaskStore(hearth.database).set_action_state(saved.id, {"exec": line})
        environment, self.exit_code = job_environment(context), _CANNOT_START
        try:
            finished = execute_attached(self._argv, context, environment)
        except StoppedError:
            self.exit_code = _TIMED_OUT
            raise
        self.exit_code = finished.exit_code if finished.exit_code >= 0 else _SIGNALLED - finished.exit_code
        return outcome_of(finished, context)

    def _on_signal(self, number: int, _frame: object) -> None:
        self.signals.append(number)
        self._stop.set()


def _storable(argv: list[str]) -> str:
    """A command that can't be saved exactly is saved as one that refuses to run, never as a part of itself."""
    line = shlex.join(argv)
    text = line.encode(errors="replace").decode()[:LONGEST_TEXT]
    return line if text == line else f"false {shlex.quote(text[:1000])}"


def _become(argv: list[str]) -> NoReturn:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and the command would inherit that
    try:
        os.execvpe(argv[0], argv, os.environ | {"HEARTH_OUTPUT": os.devnull})
    except OSError as error:
        _warn(f"Can't start {argv[0]}: {error.strerror}.")
        raise typer.Exit(_CANNOT_START) from None


def _warn(message: object) -> None:
    print(f"hearth: {message}", file=sys.stderr, flush=True)
