"""Small values that Hearth keeps for itself, such as when it last cleaned up."""

import json
from typing import Any

from agent.store.database import Database


class Settings:
    def __init__(self, database: Database) -> None:
        self._db = database

    def get(self, key: str) -> Any:
        return json.loads(self._db.value("SELECT value FROM settings WHERE key = ?", [key]) or "null")

    def put(self, key: str, value: object) -> None:
        self._db.execute("REPLACE INTO settings VALUES (?, ?)", [key, json.dumps(value)])
