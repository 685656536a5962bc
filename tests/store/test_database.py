import shutil

import apsw
import pytest

from agent.core import trace
from agent.core.errors import HearthError
from agent.store import database as module
from agent.store.database import Database
from agent.store.settings import Settings
from agent.store.traces import Tracer, TraceStore


def scribble(path):
    data = bytearray(path.read_bytes())
    data[4096 : 4096 * 6] = b"\xff" * 4096 * 5
    path.write_bytes(data)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (scribble, "is damaged"),
        (lambda path: path.write_text("not a database, " * 100), "is damaged"),
        (lambda path: path.write_bytes(b""), "the file is empty"),
        (lambda path: apsw.Connection(str(path)).pragma("user_version", 99), "newer Hearth"),
        (lambda path: apsw.Connection(str(path)).pragma("application_id", 1), "not Hearth's"),
    ],
)
def test_an_unusable_database_is_refused_by_name_and_left_untouched(database, tmp_path, spoil, cause):
    path = tmp_path / "copy.db"
    database.snapshot(path)
    spoil(path)
    before = path.read_bytes()
    with pytest.raises(HearthError, match=f"copy.db .*{cause}"):
        Database(path)
    assert path.read_bytes() == before


def test_a_new_database_ignores_the_log_of_a_deleted_one(database, tmp_path):
    Settings(database).put("gone", 1)
    shutil.copy(f"{database.path}-wal", tmp_path / "new.db-wal")
    new = Database(tmp_path / "new.db")
    assert (Settings(new).get("gone"), new.value("PRAGMA auto_vacuum")) == (None, 2)


def test_a_migration_that_fails_changes_nothing_and_can_be_tried_again(database, tmp_path, monkeypatch):
    Settings(database).put("kept", 1)
    migration = tmp_path / "next.sql"
    migration.write_text("CREATE TABLE added (x); DELETE FROM settings; SELECT no_such_function();")
    monkeypatch.setattr(module, "MIGRATIONS", [*module.MIGRATIONS, migration])
    monkeypatch.setattr(module, "SCHEMA_VERSION", module.SCHEMA_VERSION + 1)
    with pytest.raises(apsw.SQLError):
        Database(database.path)
    migration.write_text("CREATE TABLE added (x);")
    assert Settings(Database(database.path)).get("kept") == 1


def test_a_write_cut_off_by_a_crash_is_rolled_back_not_taken_for_damage(database, tmp_path):
    Settings(database).put("kept", 1)
    database.snapshot(tmp_path / "live.db")
    writer = apsw.Connection(str(tmp_path / "live.db"))
    writer.execute("BEGIN; DELETE FROM settings")
    writer.cache_flush()
    for suffix in ("", "-journal"):
        shutil.copy(tmp_path / f"live.db{suffix}", tmp_path / f"crashed.db{suffix}")
    assert Settings(Database(tmp_path / "crashed.db")).get("kept") == 1


def test_callbacks_wait_for_the_commit_and_are_dropped_by_a_rollback(database):
    called = []
    with pytest.raises(KeyError), database.transaction():
        database.on_commit(lambda: called.append("rolled back"))
        raise KeyError
    with database.transaction():
        database.on_commit(lambda: called.append("committed"))
        assert called == []
    assert called == ["committed"]


def test_a_trace_is_bounded_holds_no_secrets_and_expires(database, clock):
    with Tracer(database, clock, ["s3cr3t-value"]).trace("turn-1", "turn"):
        trace.event("model", prompt=[{"content": "use s3cr3t-value"}], output="x" * 100_000)
        for _ in range(1000):
            trace.event("tool")
    traces = TraceStore(database)
    events = traces.get("turn-1").events
    assert events[0].details["prompt"] == [{"content": "use ***"}]
    assert len(events[0].details["output"]) < 10_000
    assert len(events) == 200
    assert traces.expire(clock.now()) == 0
    clock.advance(days=15)
    assert traces.expire(clock.now()) == 1
