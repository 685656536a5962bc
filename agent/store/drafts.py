"""Recent chat turns and their drafts. What the JSON in them means is the chat's business."""

from dataclasses import dataclass
from datetime import datetime

from agent.store.database import Database, moment

_MOST_READ = 200


@dataclass(frozen=True)
class TurnRow:
    id: int
    token: str
    at: datetime
    digest: str
    record: str
    draft: str | None


class TurnStore:
    def __init__(self, database: Database) -> None:
        self._db = database

    def between(self, user: str, since: datetime, until: datetime) -> list[TurnRow]:
        """Newest first."""
        rows = self._db.rows(
            "SELECT id, token, at, digest, record, draft FROM turns WHERE user = ? AND at BETWEEN ? AND ?"
            " ORDER BY id DESC LIMIT ?",
            [user, since, until, _MOST_READ],
        )
        return [TurnRow(r["id"], r["token"], moment(r["at"]), r["digest"], r["record"], r["draft"]) for r in rows]

    def add(self, user: str, token: str, at: datetime, digest: str, record: str, draft: str | None) -> int:
        sql = "INSERT INTO turns (user, token, at, digest, record, draft) VALUES (?, ?, ?, ?, ?, ?) RETURNING id"
        return int(self._db.value(sql, [user, token, at, digest, record, draft]))

    def rewrite(self, turn_id: int, record: str, draft: str | None) -> None:
        self._db.execute("UPDATE turns SET record = ?, draft = ? WHERE id = ?", [record, draft, turn_id])

    def close_draft(self, turn_id: int) -> bool:
        """Only one caller gets True."""
        return bool(self._db.execute("UPDATE turns SET draft = NULL WHERE id = ? AND draft IS NOT NULL", [turn_id]))

    def keep_only(self, since: datetime, until: datetime) -> None:
        self._db.execute("DELETE FROM turns WHERE at NOT BETWEEN ? AND ?", [since, until])

    def erase(self, user: str) -> None:
        self._db.execute("DELETE FROM turns WHERE user = ?", [user])
