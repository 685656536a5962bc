"""Finds the memories that answer a query: gathers candidates from each index, ranks them, and notes their use."""

import math

from agent.core.clock import Clock
from agent.core.config import Config
from agent.core.memory import Recalled, Scope
from agent.language.periods import split_period
from agent.language.sentence import Sentence
from agent.memory.ranking import Query, Ranked, rank
from agent.store.database import Database
from agent.store.memories import MemoryStore
from agent.store.search import SearchStore
from agent.store.terms import search_terms
from agent.store.vectors import VectorStore


class Recall:
    def __init__(self, database: Database, config: Config, clock: Clock) -> None:
        self._config, self._clock = config, clock
        self._memories, self._search, self._vectors = (
            MemoryStore(database),
            SearchStore(database),
            VectorStore(database),
        )

    def search(self, text: str, vector: bytes | None, scope: Scope, k: int) -> list[Recalled]:
        return self._deliver(self._rank(self._read(text), vector, scope, k)[:k])

    def relevant(self, text: str, vector: bytes | None, scope: Scope, k: int) -> list[Recalled]:
        ranked = self._rank(self._read(text), vector, scope, k)
        return self._deliver([item for item in ranked if item.relevance >= 0.45][:k])

    def _read(self, text: str) -> Query:
        now = self._clock.now()
        found = split_period(Sentence.of(text), now.astimezone(self._config.zone))
        size = self._search.size()
        weights = {
            term: math.log((size + 10) / (count + 0.5))
            for term, count in self._search.frequencies(search_terms(text)).items()
        }
        return Query(weights, (found[0][0].timestamp(), found[0][1].timestamp()) if found else None, now.timestamp())

    def _rank(self, query: Query, vector: bytes | None, scope: Scope, k: int) -> list[Ranked]:
        ids = set(self._search.matching(list(query.weights), scope, 50 + k))
        if vector:
            ids |= set(self._vectors.nearest(vector, scope, 100 + k))
        candidates = self._search.candidates(ids, scope)
        return rank(query, candidates, self._vectors.cosines(vector, candidates) if vector else {})

    def _deliver(self, ranked: list[Ranked]) -> list[Recalled]:
        by_id = {item.id: item for item in ranked}
        return [Recalled(m, by_id[m.id].score, by_id[m.id].signals) for m in self._memories.many(by_id)]
