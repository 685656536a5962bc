"""What the memory benchmarks share: a fresh store, and the home-server memories and questions.

The memories and questions were written by a model, before recall was tuned.
"""

import random
from dataclasses import dataclass
from pathlib import Path

from agent.core.clock import Clock, SystemClock
from agent.core.config import Config
from agent.core.home import Home
from agent.llm.factory import open_embedder
from agent.llm.interface import Embedder
from agent.memory.hindsight import Hindsight
from agent.store.database import Database


@dataclass(frozen=True)
class Question:
    group: str
    answer: str
    """The label of the one memory that answers it."""
    text: str


def _rows(name: str) -> list[list[str]]:
    lines = (Path(__file__).parent / "data" / name).read_text(encoding="utf-8").splitlines()
    return [line.split("\t") for line in lines]


def home_memories() -> list[tuple[str, str]]:
    """Each memory's label and text, in a fixed order that has no meaning."""
    memories = [(label, text) for label, text in _rows("home_memories.tsv")]
    random.Random(0).shuffle(memories)
    return memories


def home_questions(group: str) -> list[Question]:
    return [Question(*row) for row in _rows("home_questions.tsv") if row[0] == group]


def embedder_named(name: str | None = None) -> Embedder:
    """By default the real one."""
    return open_embedder(Config.model_validate({"embedder": {"name": name} if name else {}}), Home.from_environment())


def new_store(path: Path, embedder: Embedder, clock: Clock | None = None) -> tuple[Hindsight, Database]:
    database = Database(path)
    return Hindsight(database, Config(timezone="UTC"), clock or SystemClock(), embedder), database
