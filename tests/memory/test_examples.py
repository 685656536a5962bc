import os
import shlex
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from agent import job
from agent.tasks.taskfile import read_tasks
from scripts.benchmarks.daemon import eventually
from tests.builders import MANUAL, add, command, run_now

EXAMPLES = Path(__file__).parents[2] / "examples"
TASKS = {spec.id: spec for spec in read_tasks((EXAMPLES / "tasks.yaml").read_text(), "tasks.yaml")}


def example(name, *arguments):
    line = shlex.join(map(str, [sys.executable, EXAMPLES / f"{name}.py", *arguments]))
    return command(line, env={"PYTHONPATH": str(EXAMPLES.parent), "no_proxy": "127.0.0.1"})


def test_the_sync_is_killed_half_way_and_resumes(daemon, tmp_path):
    source, destination = tmp_path / "source", tmp_path / "destination"
    for folder in (source, destination):
        folder.mkdir()
    for number in range(6):
        (source / f"{number}.txt").write_text(str(number))
    os.mkfifo(destination / "3.txt.partial")  # opening it blocks, which holds the script at the fourth file
    daemon.start().post(
        "/api/v1/tasks", {"id": "sync", "trigger": MANUAL, "action": example("sync", source, destination)}
    )
    run = daemon.post("/api/v1/tasks/sync/run")
    output = daemon.home.run_folder(run["id"]) / "output"
    eventually(lambda: output.exists() and "copying '3.txt'" in output.read_text())
    daemon.kill()

    assert daemon.start().finished_run("sync")["status"] == "interrupted"
    (destination / "3.txt.partial").unlink()
    daemon.post("/api/v1/tasks/sync/run")
    resumed = eventually(lambda: (run := daemon.runs("sync")[0])["status"] == "succeeded" and run)
    assert resumed["output"].splitlines() == [
        "Resuming after 2.txt; the last run stopped while copying '3.txt'",
        "Copied 3 of 6 files",
    ]
    assert [path.read_text() for path in sorted(destination.iterdir())] == list("012345")


def test_the_digest_follows_up_yesterdays_open_item(hearth, tmp_path):
    (dumps := tmp_path / "dumps").mkdir()
    task, told = add(hearth, action=example("digest", dumps)), []
    for day in range(4):
        if day == 2:
            (dumps / "shop.sql").touch()
        told.append(run_now(hearth, task).output.strip())
        hearth.clock.advance(days=1)
    assert told == [*(f"{state}: nothing new in {dumps}" for state in ("New", "Still open", "Resolved")), "All is well"]


class Readings(BaseHTTPRequestHandler):
    """While busy it serves two at a time, slowly, and turns the rest away."""

    def do_GET(self):
        server = self.server
        admitted = not server.is_busy or server.places.acquire(blocking=False)
        if not admitted:
            server.crowded.set()
        elif server.is_busy:
            server.crowded.wait(server.patience)
            server.places.release()
        self.send_response(200 if admitted else 429)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def readings():
    with ThreadingHTTPServer(("127.0.0.1", 0), Readings) as server:
        server.places, server.crowded = threading.Semaphore(2), threading.Event()
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        yield server
        server.shutdown()


def test_the_collector_learns_a_lower_concurrency_for_the_busy_window(hearth, hindsight, readings, tmp_path):
    action = example("collector", f"http://127.0.0.1:{readings.server_port}/", 4, tmp_path)
    task = add(hearth, action=action, habits=TASKS["collector"].habits)
    for readings.is_busy, runs in ((True, 19), (False, 8)):
        for _ in range(runs):
            queued = hearth.tasks.run_now(task.id)
            # When a crowd is coming, the first two stay until it has come, however slow the machine.
            readings.patience = 60 if hindsight.brief(task, queued).parameters["concurrency"] == "8" else 0
            readings.crowded.clear()
            hearth.runner.run(queued)
            assert hearth.runs.get(queued.id).status == "succeeded"
        hearth.clock.advance(hours=6)
    learned = {habit.window: habit.current.setting["concurrency"] for habit in hindsight.habits(task.id)}
    assert learned == {"06:00-12:00": "2", "12:00-18:00": "8"}


def test_outside_hearth_the_helper_has_no_notes_and_saves_nothing(home):
    job.checkpoint("7")
    assert (job.notes(), job.param("concurrency", "4")) == (job.Notes(), "4")


def test_the_helper_keeps_text_from_becoming_protocol(home, monkeypatch, tmp_path):
    monkeypatch.setenv("HEARTH_OUTPUT", str(tmp_path / "output"))
    job.finding("a log line\ncheckpoint=0")
    with pytest.raises(ValueError, match="one line"):
        job.checkpoint("a\nb")
    assert (tmp_path / "output").read_text() == "finding=a log line checkpoint=0\n"
