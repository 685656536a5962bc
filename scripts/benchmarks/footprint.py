"""What Hearth costs when it has little to do: memory, idle CPU and start-up time."""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from statistics import median

from scripts.benchmarks.daemon import Daemon, answering_server, eventually
from scripts.benchmarks.figure import Figure, Options, resident_bytes, timed

_IDLE_SECONDS = 60


def measure(options: Options) -> Iterator[Figure]:
    workers = f'[model]\nname = "{options.model}"\nidle_seconds = 5\n[embedder]\nidle_seconds = 5\n'
    with answering_server() as port:
        channel = f'[notifications.channels]\nhook = "json://127.0.0.1:{port}/"\n'
        yield from _measure(Daemon(options.scratch / "home", workers + channel))


def _measure(daemon: Daemon) -> Iterator[Figure]:
    seconds = median(timed(lambda: daemon.cli("--help")) for _ in range(9))
    yield Figure("`hearth --help`, median of 9", f"{seconds:.2f} s", target="< 0.3 s", met=seconds < 0.3)
    starts = []
    for _ in range(5):
        starts.append(timed(daemon.start))
        daemon.stop()
    yield Figure("Start to healthy, median of 5", f"{median(starts):.1f} s", target="< 3 s", met=median(starts) < 3)
    with daemon:
        _use_everything(daemon)
        with suppress(TimeoutError):
            eventually(lambda: not _children(daemon), 300)
        used = _cpu_seconds(daemon)
        time.sleep(_IDLE_SECONDS)
        share = (_cpu_seconds(daemon) - used) / _IDLE_SECONDS
        resident = resident_bytes(daemon.process.pid) / 1e6
        children = _children(daemon)
    yield Figure(
        "Daemon's memory after chat, a tool call, runs, a notice and the page",
        f"{resident:.0f} MB",
        "",
        "≤ 130 MB",
        resident <= 130,
    )
    yield Figure("Other processes once idle", str(len(children)), target="0", met=not children)
    yield Figure(f"Idle CPU over {_IDLE_SECONDS} s", f"{share:.2%} of a core", target="< 0.5%", met=share < 0.005)


def _use_everything(daemon: Daemon) -> None:
    for sentence in (
        "Remind me to take the bins out every Tuesday at 8pm",
        "Every hour, warn me if / is more than 99% full",
        "How much RAM is free?",
    ):
        daemon.say(sentence)
    for task in daemon.get("/api/v1/tasks")["tasks"]:
        daemon.post(f"/api/v1/tasks/{task['id']}/run")
        daemon.finished_run(task["id"])
        daemon.api.get(f"/tasks/{task['id']}").raise_for_status()
    daemon.post("/api/v1/recall", {"query": "bins"})
    daemon.api.get("/").raise_for_status()


def _cpu_seconds(daemon: Daemon) -> float:
    user, system = Path(f"/proc/{daemon.process.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def _children(daemon: Daemon) -> list[Path]:
    children = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            if int(stat.read_text().rpartition(")")[2].split()[1]) == daemon.process.pid:
                children.append(stat)
    return children
