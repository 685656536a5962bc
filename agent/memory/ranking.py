"""Scores candidate memories against a query. Pure."""

from collections.abc import Mapping
from dataclasses import dataclass

from agent.store.search import Candidate


@dataclass(frozen=True)
class Query:
    weights: dict[str, float]
    period: tuple[float, float] | None
    now: float


@dataclass(frozen=True)
class Ranked:
    id: int
    signals: dict[str, float]
    relevance: float

    @property
    def score(self) -> float:
        return sum(self.signals.values())


def rank(query: Query, candidates: Mapping[int, Candidate], cosines: Mapping[int, float]) -> list[Ranked]:
    total = sum(query.weights.values()) or 1
    own = {}
    for c in candidates.values():
        own[c.id] = (sum(query.weights.get(term, 0) for term in set(c.terms)) / total, max(0, cosines.get(c.id, 0)))
    ranked = []
    for c in candidates.values():
        near = [
            sum(own[n.id])
            for step in (-1, 1)
            if (n := candidates.get(c.id + step)) and n.thread == c.thread and abs(n.at - c.at) < 1800
        ]
        in_period = bool(query.period and query.period[0] <= c.last_seen and c.at < query.period[1])
        signals = {
            "keywords": own[c.id][0],
            "meaning": own[c.id][1],
            "context": 0.2 * max(near, default=0),
            "time": 0.4 * in_period,
            "recency": 0.03 * 0.5 ** (max(0, query.now - c.last_seen) / 86400 / 30),
        }
        ranked.append(Ranked(c.id, signals, max(own[c.id])))
    return sorted(ranked, key=lambda item: (item.score, item.id), reverse=True)
