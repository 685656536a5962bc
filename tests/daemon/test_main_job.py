"""The main job through real llama.cpp, the real embedder and real sqlite-vec."""

import json
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from scripts.benchmarks.daemon import eventually
from tests.builders import command, once

CHECKOUT = Path(__file__).parents[2]
DUMP = "echo 'pg_dump: error: connection to server refused' >&2; exit 1"


@pytest.fixture
def installed(daemon, tmp_path, monkeypatch):
    """The daemon as the built wheel runs it, with no checkout in reach. It borrows this environment's libraries."""
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", tmp_path, CHECKOUT]
    subprocess.run(build, check=True, capture_output=True)
    install = [sys.executable, "-m", "pip", "install", "--no-deps", "--no-index", "--target", tmp_path / "site"]
    subprocess.run([*install, *tmp_path.glob("*.whl")], check=True, capture_output=True)
    monkeypatch.chdir(tmp_path)
    daemon.environment["PYTHONPATH"] = str(tmp_path / "site")
    where = [sys.executable, "-c", "import agent; print(agent.__file__)"]
    assert subprocess.check_output(where, env=daemon.environment, text=True).startswith(str(tmp_path))
    daemon.home.config.write_text('[model]\nname = "smollm2-135m"\n')
    return daemon


@pytest.mark.real_model
def test_run_summarise_remember_restart_and_clean_up(installed):
    daemon, now = installed.start(), datetime.now(UTC)
    for task in (
        {"id": "report", "trigger": {"type": "cron", "expr": "@yearly"}, "action": command("echo Report sent")},
        {"id": "copy", "trigger": once(now.isoformat()), "action": command("echo Copied 12 photos")},
        {"id": "dump", "name": "database dump", "trigger": once(now.isoformat()), "action": command(DUMP)},
    ):
        daemon.post("/api/v1/tasks", task)
    daemon.post("/api/v1/tasks/report/run")
    statuses = {name: daemon.finished_run(name)["summary"]["status"] for name in ("report", "copy", "dump")}
    assert statuses == {"report": "succeeded", "copy": "succeeded", "dump": "failed"}
    eventually(lambda: daemon.get("/api/v1/status")["queues"]["summaries"] == 0, 400)
    assert "model" in [daemon.runs(name)[0]["summary"]["written_by"] for name in statuses]

    assert daemon.stop() == 0
    daemon.start()
    assert "refused" in daemon.say("why did the database dump fail?")
    # No word in common with the memory, so only the vectors can find it.
    assert "refused" in daemon.post("/api/v1/recall", {"query": "数据库连接被拒绝", "k": 1})["results"][0]["text"]
    assert daemon.say("Name a colour.").strip()
    assert daemon.get("/health") == {"status": "ok", "model": "ready", "embedder": "ready"}

    cleaned = daemon.cli("cleanup", "--now", (now + timedelta(days=8)).isoformat(), "--json")
    assert json.loads(cleaned.stdout)["removed_tasks"] == ["copy"]
    assert [task["id"] for task in daemon.get("/api/v1/tasks")["tasks"]] == ["report", "dump"]
