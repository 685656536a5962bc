import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from agent.core import trace
from agent.core.errors import BusyError, UnavailableError
from agent.llm.interface import Completion, Listener, Message, Request, Usage, WorkerStatus
from agent.llm.queueing import QueuedModel
from scripts.benchmarks.daemon import eventually


class SlowBackend:
    """Works on each request until the test lets go."""

    def __init__(self):
        self.begun, self.let_go = [], threading.Event()

    def generate(self, request, listener, should_stop):
        self.begun.append(text := request.messages[0].content)
        listener.on_text(text)
        eventually(lambda: self.let_go.is_set() or should_stop())
        return Completion(text, "cancelled" if should_stop() else "stop", Usage(read=1))

    def status(self):
        return WorkerStatus("slow", "ready")

    def close(self):
        pass


@pytest.fixture
def model():
    return QueuedModel(SlowBackend(), size=2)


@pytest.fixture
def ask(model):
    def ask(text, listener=None, background=False):
        request = Request([], [Message("user", text)], 9, background=background)
        return pool.submit(model.complete, request, listener)

    with ThreadPoolExecutor(8) as pool:
        yield ask
        model.close()


def test_background_work_gives_way_to_a_person_and_is_finished_afterwards(model, ask):
    heard = []
    summary = ask("summary", Listener(heard.append), background=True)
    eventually(lambda: model.backend.begun)
    chat = ask("chat")
    eventually(lambda: model.backend.begun == ["summary", "chat"])
    model.backend.let_go.set()
    assert chat.result().finish_reason == "stop"
    assert summary.result() == Completion("summary", "stop", Usage(read=2))
    assert heard == ["summary"]


def test_people_are_served_in_order_and_one_too_many_is_refused(model, ask):
    progress, waiting = [], [ask("first")]
    eventually(lambda: model.backend.begun)
    for text, background in (("summary", True), ("second", False), ("third", False)):
        waiting.append(ask(text, Listener(on_progress=progress.append), background))
        eventually(lambda: model.status().queued == len(waiting) - 1)
    assert isinstance(ask("fourth").exception(), BusyError)
    assert eventually(lambda: progress)[0].stage == "queued"
    model.backend.let_go.set()
    assert [future.result().finish_reason for future in waiting] == ["stop"] * 4
    assert model.backend.begun == ["first", "second", "third", "summary"]


def test_a_client_that_hangs_up_while_waiting_never_reaches_the_model(model, ask):
    ask("first")
    eventually(lambda: model.backend.begun)
    second = ask("second", listener := Listener())
    listener.cancelled.set()
    assert second.result().finish_reason == "cancelled"
    assert model.backend.begun == ["first"]


def test_closing_fails_the_work_in_hand_so_that_it_stays_queued(model, ask):
    summary = ask("summary", background=True)
    eventually(lambda: model.backend.begun)
    model.close()
    assert isinstance(summary.exception(), UnavailableError)


def test_each_request_is_traced_in_its_callers_thread(model):
    events = {}
    model.backend.let_go.set()
    with trace.events_to(events.__setitem__):
        model.complete(Request([], [Message("user", "hi")], 9))
    assert events["model"].items() >= {"output": "hi", "read": 1, "finish_reason": "stop"}.items()
