"""How often recall finds the right memory, with no language model."""

import json
import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from statistics import mean

from agent.llm.interface import Embedder
from agent.memory.hindsight import Hindsight
from agent.store import terms
from scripts.benchmarks.figure import Figure, Options
from scripts.benchmarks.memory_store import embedder_named, home_memories, home_questions, new_store


class _HomeStore:
    def __init__(self, path: Path, embedder: Embedder) -> None:
        self.hindsight, database = new_store(path, embedder)
        with database.transaction():
            self.ids = {label: self.hindsight.retain(text).id for label, text in home_memories()}

    def found(self, group: str, *, automatic: bool = False) -> float:
        return mean(
            self.ids[question.answer]
            in [item.memory.id for item in self.hindsight.recall(question.text, wait=True, automatic=automatic)]
            for question in home_questions(group)
        )

    def intrusions(self) -> str:
        questions = home_questions("unrelated")
        count = sum(bool(self.hindsight.recall(question.text, wait=True, automatic=True)) for question in questions)
        return f"{count} of {len(questions)}"


@contextmanager
def _without_synonyms(scratch: Path) -> Iterator[None]:
    shipped, terms.SYNONYMS = terms.SYNONYMS, scratch / "no-synonyms.txt"
    terms.SYNONYMS.touch()
    terms.phrases.cache_clear()
    try:
        yield
    finally:
        terms.SYNONYMS = shipped
        terms.phrases.cache_clear()


def _home(scratch: Path, embedder: Embedder) -> Iterator[Figure]:
    full, plain = _HomeStore(scratch / "full.db", embedder), _HomeStore(scratch / "plain.db", embedder_named("none"))
    for group in ("main", "held-out"):
        what = f"Recall@5, {len(home_questions(group))} {group} Chinese and cross-language questions"
        found = full.found(group)
        yield Figure(what, f"{found:.3f}", f"{plain.found(group):.3f} keywords alone", "0.90", found >= 0.9)
    automatic = [f"{store.found('main', automatic=True):.3f}" for store in (full, plain)]
    yield Figure("The main questions, above the relevance floor", automatic[0], f"{automatic[1]} keywords alone")
    yield Figure("Unrelated questions that recall anything", full.intrusions(), f"{plain.intrusions()} keywords alone")
    # One author wrote the questions and then the synonyms, so this is the figure for words that the list lacks.
    with _without_synonyms(scratch):
        full, plain = _HomeStore(scratch / "a.db", embedder), _HomeStore(scratch / "b.db", embedder_named("none"))
        found, baseline = full.found("main"), plain.found("main")
    yield Figure("The main questions, with no list of synonyms", f"{found:.3f}", f"{baseline:.3f} keywords alone")


def _locomo(hindsight: Hindsight, path: Path) -> float:
    """The mean share of a question's evidence among the top 10. Each turn is a memory, tagged with its conversation."""
    shares = []
    for sample in json.loads(path.read_text(encoding="utf-8")):
        conversation, tags, ids = sample["conversation"], [sample["sample_id"]], {}
        for session in filter(re.compile(r"session_\d+").fullmatch, conversation):
            at = datetime.strptime(conversation[f"{session}_date_time"], "%I:%M %p on %d %B, %Y").replace(tzinfo=UTC)
            for turn in conversation[session]:
                text = f"{turn['speaker']}: {turn['text']} {turn.get('blip_caption', '')}".strip()
                ids[turn["dia_id"]] = hindsight.retain(text, at=at, tags=tags).id
        hindsight.indexer.catch_up(len(ids))
        for question in sample["qa"]:
            evidence = set(question["evidence"])
            if question["category"] != 5 and evidence and evidence <= ids.keys():
                found = {item.memory.id for item in hindsight.recall(question["question"], k=10, tags=tags, wait=True)}
                shares.append(mean(ids[turn] in found for turn in evidence))
    return mean(shares)


def measure(options: Options) -> Iterator[Figure]:
    with closing(embedder_named()) as embedder:
        embedder.embed(["fails here, and not quietly, if the embedder can't load"])
        yield from _home(options.scratch, embedder)
        what = "Evidence recall@10, LoCoMo's first five conversations"
        if options.data is None:
            yield Figure(what, "not run: pass --data")
            return
        path = options.data / "locomo_first5.json"
        found = _locomo(new_store(options.scratch / "locomo.db", embedder)[0], path)
    baseline = _locomo(new_store(options.scratch / "locomo-plain.db", embedder_named("none"))[0], path)
    yield Figure(what, f"{found:.3f}", f"{baseline:.3f} keywords alone", "0.77", found >= 0.77)
