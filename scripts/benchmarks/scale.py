"""1,000 tasks and 100,000 runs, beside a tenth of that: punctuality, lists, the page and cleanup."""

import threading
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from functools import partial
from statistics import median

from agent.core.config import load_config
from agent.core.run import Outcome
from agent.daemon.parts import Hearth
from agent.tasks.edits import parse
from scripts.benchmarks.daemon import Daemon, SetClock, eventually
from scripts.benchmarks.figure import Figure, Options, timed

_RUNS_EACH, _REMEMBERED_RUNS, _PUNCTUAL_TASKS = 100, 5, 40
_PAGES = {"Task list": "/api/v1/tasks", "Overview page": "/", "Tasks page": "/tasks", "One task's page": "/tasks/job-7"}
_NOISE = 1.2


def measure(options: Options) -> Iterator[Figure]:
    config = f'[model]\nname = "{options.model}"\n[embedder]\nname = "none"\n'
    small, large = (_filled(Daemon(options.scratch / f"home-{count}", config), count) for count in (100, 1000))
    before, after = _timings(small), _timings(large)
    for name, seconds in after.items():
        growth = seconds / before[name]
        value, baseline = f"{seconds * 1000:,.0f} ms ({growth:.1f}×)", f"{before[name] * 1000:,.0f} ms at a tenth"
        yield Figure(name, value, baseline, "about 10× at most", growth <= 10 * _NOISE)
    with large:
        delay = max(_delays(large))
    yield Figure(f"Latest start of {_PUNCTUAL_TASKS} runs, model busy", f"{delay:.2f} s", "", "≤ 1 s", delay <= 1)


def _filled(daemon: Daemon, count: int) -> Daemon:
    """Each task has run daily for 100 days, so the oldest tenth of the runs is due to be rolled up.

    Only the last few runs of each go through memory, which would otherwise take most of the benchmark's time.
    """
    clock = SetClock(datetime.now(UTC) - timedelta(days=_RUNS_EACH))
    hearth = Hearth(daemon.home, load_config(daemon.home.config), clock)
    with hearth.database.transaction():
        fields = {"trigger": {"type": "cron", "expr": "@yearly"}, "action": {"type": "command", "command": "true"}}
        tasks = [hearth.tasks.create(parse({"id": f"job-{n}", "summarize": "never", **fields})) for n in range(count)]
        for day in range(_RUNS_EACH):
            clock.time += timedelta(days=1)
            for task in tasks:
                outcome = Outcome("succeeded", f"Copied {day} files", "copying a file\n" * 20, 0)
                run = hearth.runs.enqueue(task.id, clock.time, "schedule")
                if day < _RUNS_EACH - _REMEMBERED_RUNS:
                    hearth.runs.finish(run.id, outcome, clock.time)
                else:
                    hearth.recorder.record(task, run, outcome)
    hearth.close()
    hearth.database.connection.close()
    return daemon


def _timings(daemon: Daemon) -> dict[str, float]:
    timings = {"Start to healthy": timed(daemon.start)}
    for name, path in _PAGES.items():
        daemon.api.get(path).raise_for_status()
        timings[name] = median(timed(partial(daemon.api.get, path)) for _ in range(9))
    daemon.stop()
    timings["`hearth tasks list`"] = timed(lambda: daemon.cli("tasks", "list").check_returncode())
    timings["`hearth cleanup`"] = timed(lambda: daemon.cli("cleanup").check_returncode())
    return timings


def _delays(daemon: Daemon) -> list[float]:
    story = {"model": "hearth-plain", "messages": [{"role": "user", "content": "Tell a long story."}], "max_tokens": 60}
    done = threading.Event()

    def keep_model_busy() -> None:
        while not done.is_set():
            daemon.post("/v1/chat/completions", story)

    talker = threading.Thread(target=keep_model_busy)
    talker.start()
    eventually(lambda: daemon.get("/health")["model"] == "ready", 300)
    first, names = datetime.now(UTC) + timedelta(seconds=5), [f"punctual-{n}" for n in range(_PUNCTUAL_TASKS)]
    for number, name in enumerate(names):
        trigger = {"type": "once", "at": (first + timedelta(seconds=number // 4)).isoformat()}
        daemon.post("/api/v1/tasks", {"id": name, "trigger": trigger, "action": {"type": "command", "command": "true"}})
    runs = [daemon.finished_run(name) for name in names]
    done.set()
    talker.join()
    read = datetime.fromisoformat
    return [(read(run["started_at"]) - read(run["due_at"])).total_seconds() for run in runs]
