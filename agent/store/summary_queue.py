"""Runs whose summary the model has yet to write."""

from dataclasses import dataclass
from datetime import datetime

from agent.store.database import Database, moment


@dataclass(frozen=True)
class Queued:
    run_id: str
    memory_id: int | None
    attempts: int


class SummaryQueue:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, run_id: str, task_id: str, memory_id: int | None, failed: bool, now: datetime, limit: int) -> None:
        """When the queue is full, the oldest successes leave it first. They keep the code's summary."""
        self._database.execute(
            """INSERT OR IGNORE INTO summary_queue (run_id, task_id, memory_id, failed, queued_at)
               VALUES (?, ?, ?, ?, ?)""",
            [run_id, task_id, memory_id, failed, now],
        )
        self._database.execute(
            """DELETE FROM summary_queue
               WHERE seq IN (SELECT seq FROM summary_queue ORDER BY failed DESC, seq DESC LIMIT -1 OFFSET ?)""",
            [limit],
        )

    def next(self) -> Queued | None:
        row = self._database.row(
            "SELECT run_id, memory_id, attempts FROM summary_queue ORDER BY attempts, failed DESC, seq LIMIT 1"
        )
        return Queued(**row) if row else None

    def count_attempt(self, run_id: str) -> None:
        self._database.execute("UPDATE summary_queue SET attempts = attempts + 1 WHERE run_id = ?", [run_id])

    def remove(self, run_id: str) -> bool:
        return bool(self._database.execute("DELETE FROM summary_queue WHERE run_id = ?", [run_id]))

    def remove_task(self, task_id: str) -> None:
        self._database.execute("DELETE FROM summary_queue WHERE task_id = ?", [task_id])

    def size(self) -> int:
        return int(self._database.value("SELECT count(*) FROM summary_queue"))

    def oldest(self) -> datetime | None:
        at = self._database.value("SELECT min(queued_at) FROM summary_queue")
        return None if at is None else moment(at)
