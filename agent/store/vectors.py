"""The memories' vectors, and their sqlite-vec index.

The index holds one bit for each dimension, which scans ten times faster than floats; the full vectors then rank the
few hundred nearest exactly. Each pool is a partition, so a search of the active pool reads no other.
"""

import json
import math
import operator
from array import array
from collections.abc import Iterable, Sequence
from datetime import datetime

from agent.core.memory import Scope
from agent.store.database import Database, moment
from agent.store.scope import conditions

_FILE = """INSERT INTO memory_bits (rowid, pool, user, bits)
           SELECT id, pool, coalesce(user, ''), vec_quantize_binary(vector)
           FROM memories JOIN memory_vectors ON memory_id = id"""
_EMBEDDER = "memory.embedder"
_SAMPLE = 150


class VectorStore:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._sampled: tuple[object, Sequence[float]] = (None, ())

    def adopt(self, embedder: str, now: datetime) -> None:
        """Vectors of different embedders can't be compared, so a new one starts the index afresh."""
        name = json.dumps(embedder)
        if self._database.value("SELECT value FROM settings WHERE key = ?", [_EMBEDDER]) == name:
            return
        with self._database.transaction():
            self._database.execute("DROP TABLE IF EXISTS memory_bits; DELETE FROM memory_vectors")
            self._database.execute("UPDATE memories SET embed_by = ? WHERE embed_by IS NULL", [now])
            self._database.execute("INSERT OR REPLACE INTO settings VALUES (?, ?)", [_EMBEDDER, name])

    def waiting(self, limit: int) -> list[tuple[int, str]]:
        """The ids and texts of memories that have no vector yet."""
        rows = self._database.rows(
            "SELECT id, text FROM memories WHERE embed_by IS NOT NULL ORDER BY embed_by DESC LIMIT ?", [limit]
        )
        return [(row["id"], row["text"]) for row in rows]

    def waiting_count(self) -> int:
        return int(self._database.value("SELECT count(*) FROM memories WHERE embed_by IS NOT NULL"))

    def next_due(self) -> datetime | None:
        due = self._database.value("SELECT min(embed_by) FROM memories WHERE embed_by IS NOT NULL")
        return None if due is None else moment(due)

    def put(self, memory_id: int, text: str, vector: bytes | None) -> None:
        """Does nothing if the memory has changed or gone since `text` was read."""
        is_current = self._database.execute(
            "UPDATE memories SET embed_by = NULL WHERE id = ? AND text = ? AND embed_by IS NOT NULL", [memory_id, text]
        )
        if is_current and vector:
            self._create_index(len(vector) // 4)
            self._database.execute("INSERT INTO memory_vectors VALUES (?, ?)", [memory_id, vector])
            self._database.execute(f"{_FILE} WHERE id = ?", [memory_id])

    def get(self, memory_id: int) -> bytes | None:
        vector: bytes | None = self._database.value(
            "SELECT vector FROM memory_vectors WHERE memory_id = ?", [memory_id]
        )
        return vector

    def remove(self, ids: Sequence[int]) -> None:
        for memory_id in ids:
            if self._database.execute("DELETE FROM memory_vectors WHERE memory_id = ?", [memory_id]):
                self._database.execute("DELETE FROM memory_bits WHERE rowid = ?", [memory_id])

    def refile(self, ids: Sequence[int]) -> None:
        """Move memories to the partition of their present pool."""
        for memory_id in filter(self.get, ids):
            self._database.execute("DELETE FROM memory_bits WHERE rowid = ?", [memory_id])
            self._database.execute(f"{_FILE} WHERE id = ?", [memory_id])

    def compact(self) -> None:
        """sqlite-vec keeps scanning the holes that deletes leave, until the table is made again."""
        with self._database.transaction():
            self._database.execute("DROP TABLE IF EXISTS memory_bits")
            if size := self._database.value("SELECT length(vector) FROM memory_vectors LIMIT 1"):
                self._create_index(size // 4)
                self._database.execute(_FILE)

    def nearest(self, vector: bytes, scope: Scope, limit: int) -> list[int]:
        """Roughly the nearest, in no order; up to twice `limit`. A few may lie outside the scope."""
        if not self._database.value("SELECT 1 FROM memory_vectors LIMIT 1"):
            return []
        where, bindings = conditions(scope)
        # Only these two forms of filter apply before the top k.
        if scope.tags or scope.kinds or scope.task_id or scope.period or scope.notable:
            in_scope = f"SELECT id FROM memories m WHERE {where}"
            few = self._database.column(f"{in_scope} LIMIT :few", bindings | {"few": 2 * limit + 1})
            if len(few) <= 2 * limit:  # comparing them all costs less than a scan of the index
                return few
            within = f"AND rowid IN ({in_scope})"
        else:
            within = "" if scope.all_users else "AND user IN ('', coalesce(:user, ''))"
        distances = {
            row["rowid"]: row["distance"]
            for pool in scope.pools
            if self._database.value("SELECT 1 FROM memories WHERE pool = ? LIMIT 1", [pool])
            for row in self._database.rows(
                f"""SELECT rowid, distance FROM memory_bits
                    WHERE bits MATCH vec_quantize_binary(:vector) AND k = :limit AND pool = :pool {within}""",
                bindings | {"vector": vector, "limit": limit, "pool": pool},
            )
        }
        return sorted(distances, key=distances.__getitem__)[:limit]

    def cosines(self, vector: bytes, ids: Iterable[int]) -> dict[int, float]:
        rows = self._database.rows(
            """SELECT memory_id, 1 - vec_distance_cosine(vector, ?) AS cosine
               FROM json_each(?) CROSS JOIN memory_vectors ON memory_id = value""",
            [vector, json.dumps(list(ids))],
        )
        return {row["memory_id"]: row["cosine"] for row in rows}

    def likeness(self, vector: bytes, ids: Iterable[int]) -> dict[int, float]:
        """The cosine with `vector`, less that with the average memory: some vectors lie close to every query."""
        average = self._average()
        direction = array("f", map(operator.sub, array("f", vector), average)) if average else array("f", vector)
        length = math.hypot(*direction)
        return {each: length * cosine for each, cosine in self.cosines(direction.tobytes(), ids).items()}

    def _average(self) -> Sequence[float]:
        """From a sample, which is drawn again when the store has grown by a tenth or the embedder has changed."""
        row = self._database.row(
            "SELECT max(memory_id) AS top, (SELECT value FROM settings WHERE key = ?) AS embedder FROM memory_vectors",
            [_EMBEDDER],
        )
        if not row or not row["top"]:
            return ()
        key = (int(math.log(row["top"], 1.1)), row["embedder"])
        if self._sampled[0] != key:
            sample = self._database.column(
                """SELECT (SELECT vector FROM memory_vectors WHERE memory_id >= value ORDER BY memory_id LIMIT 1)
                   FROM json_each(?)""",
                [json.dumps(list(range(1, row["top"] + 1, max(1, row["top"] // _SAMPLE))))],
            )
            # A handful of vectors says little about what is common, so their mean is drawn towards zero.
            vectors = [array("f", vector) for vector in set(sample) if vector]
            mean = array("f", (sum(column) / (len(vectors) + 30) for column in zip(*vectors, strict=True)))
            self._sampled = (key, mean)
        return self._sampled[1]

    def _create_index(self, dimensions: int) -> None:
        self._database.execute(
            f"""CREATE VIRTUAL TABLE IF NOT EXISTS memory_bits
                USING vec0 (pool TEXT PARTITION KEY, user TEXT, bits BIT[{dimensions}])"""
        )
