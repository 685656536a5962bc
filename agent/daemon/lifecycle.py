"""Starts and stops the background work."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Protocol

from agent.daemon.parts import Hearth
from agent.daemon.upkeep import upkeep_loops
from agent.llm.factory import prepare
from agent.memory.worker import MemoryWorker
from agent.tasks.rules import Rules


class Background(Protocol):
    def start(self) -> None: ...

    def stop(self) -> None: ...


@contextmanager
def running(hearth: Hearth) -> Iterator[None]:
    hearth.runner.recover()
    memory_worker = MemoryWorker(hearth.hindsight, hearth.model, hearth.tracer)
    parts: list[Background] = [hearth.delivery, memory_worker, hearth.scheduler, *upkeep_loops(hearth)]
    if link := hearth.home_assistant:
        rules = Rules(link, hearth.tasks, hearth.alerts, hearth.database, hearth.config, hearth.clock)
        parts += [rules, link]
    _ = hearth.chat, hearth.cleanup  # built before any thread can race to build them
    with ExitStack() as stack:
        stack.callback(hearth.close)
        for part in parts:
            part.start()
            stack.callback(part.stop)
        threading.Thread(target=prepare, args=(hearth.model,), name="download", daemon=True).start()
        yield
