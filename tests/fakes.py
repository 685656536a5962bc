"""Stand-ins for testing logic and faults."""

from datetime import UTC, datetime, timedelta

from agent.core import trace
from agent.core.errors import UnavailableError
from agent.llm.interface import Completion, Usage, WorkerStatus


class FakeClock:
    """Starts on Wednesday 6 January 2027, at 10:00 in Berlin."""

    def __init__(self, time=datetime(2027, 1, 6, 9, tzinfo=UTC)):
        self.time = time

    def now(self):
        return self.time

    def advance(self, **duration):
        self.time += timedelta(**duration)


class ScriptedModel:
    """Gives `replies` in order, raising those that are exceptions, and keeps the requests."""

    def __init__(self, *replies):
        self.replies = list(replies)
        self.requests = []

    def complete(self, request, listener=None):
        self.requests.append(request)
        reply = self.replies.pop(0) if self.replies else UnavailableError("The scripted model has no more replies.")
        if isinstance(reply, Exception):
            raise reply
        if listener:
            for character in reply:
                listener.on_text(character)
        prompt = [{"role": message.role, "content": message.content} for message in request.messages]
        trace.event("model", prompt=prompt, output=reply, finish_reason="stop", read=1, cached=0, written=1, seconds=0)
        return Completion(reply, usage=Usage(read=1, written=1))

    def status(self):
        return WorkerStatus("scripted", "ready")

    def close(self):
        pass
