"""A stand-in embedder, and runs whose outcome a test chooses."""

import math
import re
import threading
import zlib
from array import array

from agent.core.errors import UnavailableError
from agent.core.run import Outcome, Report
from agent.llm.interface import WorkerStatus
from agent.memory.worker import MemoryWorker


class WordEmbedder:
    """Texts are alike as far as they share words. `means` makes one text embed as another."""

    def __init__(self, name="words", dimensions=256):
        self.name, self.dimensions, self.state = name, dimensions, "ready"
        self.means, self.embedded, self.wakings = {}, [], 0

    def embed(self, texts):
        if self.state == "failed":
            raise UnavailableError("The embedder is broken.")
        self.state = "ready"
        self.embedded += texts
        return [self._vector(self.means.get(text, text)) for text in texts]

    def _vector(self, text):
        vector = [0.0] * self.dimensions
        for word in re.findall(r"\w+", text.lower()):
            vector[zlib.crc32(word.encode()) % self.dimensions] += 1
        length = math.hypot(*vector) or 1
        return array("f", [value / length for value in vector]).tobytes()

    def wake(self):
        self.wakings += 1

    def status(self):
        return WorkerStatus(self.name, self.state)

    def close(self):
        pass


def ok(result="done", *, uneventful=False, **report):
    return Outcome("succeeded", result, result, 0, Report(**report), uneventful=uneventful)


def failed(cause="connection refused", **report):
    return Outcome("failed", cause, cause, 1, Report(**report))


def play(hearth, task, outcome):
    """One run through the real runner, and the notes that it got. `outcome` may be a function of those."""
    seen = []

    def work(context):
        seen.append(context.notes)
        return outcome(context.notes) if callable(outcome) else outcome

    run = hearth.runner.run_attached(hearth.tasks.get(task.id), work, threading.Event())
    assert run.summary, "memory raised; see the log"
    return run, seen[0]


def next_notes(hearth, task):
    return play(hearth, task, ok())[1]


def drain(hearth):
    worker = MemoryWorker(hearth.hindsight, hearth.model, hearth.tracer)
    while worker.write() or worker.embed():
        pass


def texts(found):
    return [getattr(item, "memory", item).text for item in found]


def of_kind(hearth, kind):
    return [memory for memory in hearth.hindsight.browse(limit=10_000) if memory.kind == kind]
