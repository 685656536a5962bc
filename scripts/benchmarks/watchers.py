"""The log watcher on a 1 GB log, and backups of many small files."""

import os
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from scripts.benchmarks.daemon import Daemon, eventually
from scripts.benchmarks.figure import Figure, Options, resident_bytes

_FILES, _FILE_BYTES = 20_000, 10_000


def measure(options: Options) -> Iterator[Figure]:
    with Daemon(options.scratch / "home") as daemon:
        yield _watch_log(daemon, options.scratch / "app.log")
        yield from _back_up(daemon, options.scratch / "source", options.scratch / "nas")


def _watch_log(daemon: Daemon, log: Path) -> Figure:
    log.touch()
    _create(daemon, "log", {"type": "log_watch", "path": str(log), "pattern": "error"})
    _run(daemon, "log")
    megabyte = b"2027-01-06 10:00:00 GET /photos/1234.jpg 200 12ms\n" * 20_000 + b"ERROR no such photo\n"
    with log.open("ab") as file:
        file.writelines([megabyte] * 1000)
    before = resident_bytes(daemon.process.pid, peak=True)
    seconds, metrics = _run(daemon, "log")
    log.unlink()
    growth = resident_bytes(daemon.process.pid, peak=True) - before
    value = f"{seconds:.1f} s, {metrics['matches']:.0f} matches; peak memory +{growth / 1e6:.0f} MB"
    return Figure("Watching 1 GB of new log, with 1,000 matching lines", value)


def _back_up(daemon: Daemon, source: Path, destination: Path) -> Iterator[Figure]:
    paths = [source / f"{n // 200}" / f"{n}.jpg" for n in range(_FILES)]
    _create(daemon, "photos", {"type": "backup", "source": str(source), "destination": str(destination)})
    for what, changed in (("first run", paths), ("nothing changed", []), ("100 files changed", paths[::200])):
        for path in changed:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(os.urandom(_FILE_BYTES))
        seconds, metrics = _run(daemon, "photos")
        value = f"{seconds:.1f} s, {metrics['sent_files']:,.0f} files sent"
        yield Figure(f"Verified snapshot of {_FILES:,} files of 10 kB on the same disk: {what}", value)


def _create(daemon: Daemon, task_id: str, action: dict[str, str]) -> None:
    daemon.post("/api/v1/tasks", {"id": task_id, "trigger": {"type": "manual"}, "action": action})


def _run(daemon: Daemon, task_id: str) -> tuple[float, dict[str, Any]]:
    began, path = time.monotonic(), f"/api/v1/runs/{daemon.post(f'/api/v1/tasks/{task_id}/run')['id']}"
    run = eventually(lambda: run if (run := daemon.get(path))["finished_at"] else None, 300)
    if run["status"] != "succeeded":
        raise RuntimeError(run["result"])
    return time.monotonic() - began, run["metrics"]
