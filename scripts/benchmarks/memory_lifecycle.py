"""Two simulated years of memories and questions, under three ways of ageing them. Keywords only."""

import random
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from itertools import product
from statistics import mean
from typing import Any, Literal

from agent.core import trace
from agent.core.config import Config
from agent.core.home import Home
from agent.daemon.parts import Hearth
from agent.store.memories import MemoryStore
from scripts.benchmarks.daemon import SetClock
from scripts.benchmarks.figure import Figure, Options

DAYS, NEW_A_DAY, QUERIES_A_DAY = 730, 5, 10
_SHARES = {"recent": 0.8, "much used": 0.17, "old": 0.03}
_MEAN_RECENT_DAYS = 5
_MUCH_USED = 15
_ROOMS = "kitchen bedroom garage cellar attic study garden hallway bathroom balcony shed porch pantry nursery"
_THINGS = """lamp camera router heater printer scanner speaker doorbell freezer kettle projector amplifier thermometer
humidifier sprinkler toaster telescope microphone keyboard blender"""
_BRANDS = "Acme Borel Corvus Dalby Elmo Fenix Gorki Halden Iwata Jolle Kestrel Lumo Morrow Nadir Orion"
_FACTS = ("was bought for {} euros", "has the serial number {}", "is on firmware {}", "needs part {}")
_QUESTIONS = ("What do you know about the {}?", "Tell me about the {}", "Anything noteworthy on the {}?", "{}")

Policy = Literal["lifecycle", "keep", "delete"]


@dataclass
class _Simulation:
    hearth: Hearth
    scanned: int = 0
    """The sizes of the pools that were searched, added up over every query."""
    active: list[int] = field(default_factory=list)
    found: dict[str, list[bool]] = field(default_factory=lambda: {kind: [] for kind in _SHARES})

    def ask(self, kind: str, question: str, answer: int) -> None:
        sizes = self.hearth.hindsight.stats().pools

        def count(event: str, details: dict[str, Any]) -> None:
            self.scanned += sizes[details["pool"]] if event == "memory_searched" else 0

        with trace.events_to(count):
            recalled = self.hearth.hindsight.recall(question, automatic=True)
        self.found[kind].append(answer in [item.memory.id for item in recalled])


def _pick(chance: random.Random, count: int) -> tuple[str, int]:
    """Which memory a question is about. The much-used ones are among the first, and so are soon old."""
    [kind] = chance.choices(list(_SHARES), list(_SHARES.values()))
    old = count - 30 * NEW_A_DAY
    if kind == "old" and old > 0:
        return kind, chance.randrange(old)
    if kind == "much used":
        return kind, chance.randrange(min(count, _MUCH_USED))
    return "recent", max(0, count - 1 - int(chance.expovariate(1 / (_MEAN_RECENT_DAYS * NEW_A_DAY))))


def _simulate(options: Options, policy: Policy) -> _Simulation:
    clock, chance, home = (
        SetClock(datetime(2027, 1, 1, 12, tzinfo=UTC)),
        random.Random(0),
        Home(options.scratch / policy, options.scratch),
    )
    home.create()
    config = Config.model_validate({"timezone": "UTC", "model": {"name": "none"}, "embedder": {"name": "none"}})
    simulation = _Simulation(hearth := Hearth(home, config, clock))
    hearth.database.execute("PRAGMA synchronous = OFF")  # nothing here is timed
    topics = [" ".join(words) for words in product(_BRANDS.split(), _THINGS.split(), ["in the"], _ROOMS.split())]
    chance.shuffle(topics)
    ids: list[int] = []
    for day in range(DAYS):
        for topic in topics[len(ids) : len(ids) + NEW_A_DAY]:
            ids.append(hearth.hindsight.retain(f"The {topic} {chance.choice(_FACTS).format(chance.randrange(999))}").id)
        for _ in range(QUERIES_A_DAY):
            kind, number = _pick(chance, len(ids))
            simulation.ask(kind, chance.choice(_QUESTIONS).format(topics[number]), ids[number])
        clock.time += timedelta(days=1)
        if policy == "lifecycle":
            hearth.cleanup.run(clock.time)
        elif policy == "delete" and day >= 30:
            MemoryStore(hearth.database).delete(ids[(day - 30) * NEW_A_DAY : (day - 29) * NEW_A_DAY])
        simulation.active.append(hearth.hindsight.stats().pools["active"])
    return simulation


def measure(options: Options) -> Iterator[Figure]:
    ours, kept, deleted = _simulate(options, "lifecycle"), _simulate(options, "keep"), _simulate(options, "delete")
    halfway, end = ours.active[DAYS // 2 - 1], ours.active[-1]
    baseline = f"{kept.active[-1]} with no lifecycle; {deleted.active[-1]} deleting after 30 days"
    yield Figure("Active memories after one year and two", f"{halfway}, {end}", baseline, "level", end < 1.2 * halfway)
    saving = kept.scanned / ours.scanned
    baseline = f"{kept.scanned:,} with no lifecycle; {deleted.scanned:,} deleting"
    yield Figure("Candidates scanned", f"{ours.scanned:,} ({saving:.1f}× fewer)", baseline, "7× fewer", saving >= 7)
    for kind, share in _SHARES.items():
        baseline = f"{mean(kept.found[kind]):.3f} with no lifecycle; {mean(deleted.found[kind]):.3f} deleting"
        yield Figure(f"Found: {kind} ({share:.0%} of questions)", f"{mean(ours.found[kind]):.3f}", baseline)
