"""Named tokens, kept only as hashes."""

import hashlib
import secrets
from datetime import datetime

from agent.core.caller import OWNER, Caller
from agent.core.errors import ConflictError, NotFoundError
from agent.store.database import Database, Row


def new_token() -> str:
    return f"hearth_{secrets.token_urlsafe(32)}"


def digest(token: str) -> str:
    """A token is 256 random bits, so a fast hash is enough."""
    return hashlib.sha256(token.encode()).hexdigest()


class TokenStore:
    def __init__(self, database: Database) -> None:
        self._db = database

    def add(self, caller: Caller, now: datetime) -> str:
        token = new_token()
        added = caller.token_name != OWNER.token_name and self._db.execute(
            "INSERT INTO tokens VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
            [caller.token_name, digest(token), caller.role, caller.user, caller.task_id, now],
        )
        if not added:
            raise ConflictError(f"There is already a token named {caller.token_name!r}.")
        return token

    def holder(self, token: str) -> Caller | None:
        row = self._db.row("SELECT * FROM tokens WHERE digest = ?", [digest(token)])
        return _caller(row) if row else None

    def all(self) -> list[Caller]:
        return [_caller(row) for row in self._db.rows("SELECT * FROM tokens ORDER BY name")]

    def revoke(self, name: str) -> None:
        if not self._db.execute("DELETE FROM tokens WHERE name = ?", [name]):
            raise NotFoundError(f"There is no named token {name!r}.")


def _caller(row: Row) -> Caller:
    return Caller(token_name=row["name"], role=row["role"], user=row["user"], task_id=row["task_id"])
