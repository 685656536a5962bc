"""Keyword search, and the light rows that ranking works on."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from agent.core.memory import Pool, Scope
from agent.store.database import Database
from agent.store.scope import conditions


@dataclass(slots=True)
class Candidate:
    id: int
    text: str
    terms: list[str]
    thread: str
    """The same for memories of one source, user, task and set of tags."""
    subject: str | None
    pool: Pool
    suspect: bool
    at: float
    last_seen: float


class SearchStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def size(self) -> int:
        return int(self._database.value("SELECT count(*) FROM memories"))

    def frequencies(self, terms: Iterable[str]) -> dict[str, int]:
        """In how many memories each term occurs."""
        return {
            term: self._database.value("SELECT doc FROM memory_vocabulary WHERE term = ?", [term]) or 0
            for term in terms
        }

    def matching(self, terms: Sequence[str], scope: Scope, limit: int) -> list[int]:
        """The best by BM25 among the memories that have any of the terms; of equals, the newest."""
        if not terms:
            return []
        where, bindings = conditions(scope)
        return self._database.column(
            f"""SELECT m.id FROM memory_terms CROSS JOIN memories m ON m.id = memory_terms.rowid
                WHERE memory_terms MATCH :match AND {where.replace("m.id IN", "+m.id IN")}
                ORDER BY bm25(memory_terms), m.id DESC LIMIT :limit""",
            bindings | {"match": " OR ".join(f'"{term}"' for term in terms), "limit": limit},
        )

    def latest(self, scope: Scope, limit: int) -> list[int]:
        where, bindings = conditions(scope)
        return self._database.column(
            f"SELECT id FROM memories m WHERE {where} ORDER BY last_seen DESC LIMIT :limit", bindings | {"limit": limit}
        )

    def containing(self, text: str, scope: Scope, limit: int) -> list[int]:
        """A plain scan, for a query that has no words: an emoji, or "->"."""
        where, bindings = conditions(scope)
        return self._database.column(
            f"SELECT id FROM memories m WHERE instr(text, :text) AND {where} ORDER BY id DESC LIMIT :limit",
            bindings | {"text": text, "limit": limit},
        )

    def candidates(self, ids: Iterable[int], scope: Scope) -> dict[int, Candidate]:
        """Those of `ids` that lie in the scope."""
        where, bindings = conditions(scope)
        rows = self._database.rows(
            f"""SELECT m.id, text, terms, concat_ws(' ', source, user, task_id, tags) AS thread, subject, pool,
                       suspect IS 1 AS suspect, at, last_seen
                FROM json_each(:ids) AS wanted CROSS JOIN memories m ON m.id = wanted.value
                     CROSS JOIN memory_terms ON memory_terms.rowid = m.id
                WHERE {where.replace("m.id IN", "+m.id IN")}""",
            bindings | {"ids": json.dumps(list(ids))},
        )
        return {row["id"]: Candidate(**row | {"terms": row["terms"].split()}) for row in rows}
