"""One request at a time, people before background work."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from typing import Protocol

from agent.core import trace
from agent.core.errors import BusyError, UnavailableError
from agent.llm.interface import Completion, Listener, Progress, Request, Usage, WorkerStatus

_POLL_SECONDS = 0.1
_REPORT_SECONDS = 1


class Backend(Protocol):
    def generate(self, request: Request, listener: Listener, should_stop: Callable[[], bool]) -> Completion:
        """Never called twice at once."""

    def prepare(self) -> None: ...

    def status(self) -> WorkerStatus: ...

    def close(self) -> None: ...


@dataclass(eq=False)
class _Ticket:
    background: bool
    arrived: float = field(default_factory=time.monotonic)


class QueuedModel:
    def __init__(self, backend: Backend, size: int) -> None:
        self.backend, self._size = backend, size
        self._changed = threading.Condition()
        self._tickets: list[_Ticket] = []
        self._serving: _Ticket | None = None
        self._closed = False
        self._usual_seconds: float | None = None

    def complete(self, request: Request, listener: Listener | None = None) -> Completion:
        listener = listener or Listener()
        with self._ticket(request.background) as ticket:
            completion = self._serve(ticket, request, listener)
        if self._closed and completion.finish_reason == "cancelled":
            raise UnavailableError("Hearth is stopping.")
        trace.event(
            "model",
            prompt=[asdict(message) for message in request.messages],
            output=completion.text,
            finish_reason=completion.finish_reason,
            **asdict(completion.usage),
            seconds=round(time.monotonic() - ticket.arrived, 3),
        )
        return completion

    def status(self) -> WorkerStatus:
        return replace(self.backend.status(), queued=sum(ticket is not self._serving for ticket in self._tickets))

    def close(self) -> None:
        self._closed = True
        self.backend.close()

    def _serve(self, ticket: _Ticket, request: Request, listener: Listener) -> Completion:
        def is_abandoned() -> bool:
            return self._closed or listener.cancelled.is_set()

        def should_stop() -> bool:
            return is_abandoned() or (ticket.background and not self._next().background)

        # Background work may be begun again, so its text is held back until it is whole.
        audience = replace(listener, on_text=lambda _: None) if ticket.background else listener
        spent = Usage()
        while self._await_turn(ticket, listener, is_abandoned):
            began = time.monotonic()
            try:
                completion = self.backend.generate(request, audience, should_stop)
            finally:
                with self._changed:
                    self._serving = None
                    self._changed.notify_all()
            spent = replace(spent + completion.usage, cached=completion.usage.cached)
            if completion.finish_reason != "cancelled" or is_abandoned():
                if ticket.background:
                    listener.on_text(completion.text)
                else:
                    seconds = time.monotonic() - began
                    self._usual_seconds = (seconds + (self._usual_seconds or seconds)) / 2
                return replace(completion, usage=spent)
        return Completion("", "cancelled", spent)

    @contextmanager
    def _ticket(self, background: bool) -> Iterator[_Ticket]:
        ticket = _Ticket(background)
        with self._changed:
            # Each kind has its own places, so a backlog of background work never turns a person away.
            if sum(other.background == background for other in self._tickets) > self._size:
                raise BusyError(f"The model is busy, with {self._size} requests waiting. Try again shortly.")
            self._tickets = [*self._tickets, ticket]
        try:
            yield ticket
        finally:
            with self._changed:
                self._tickets = [other for other in self._tickets if other is not ticket]
                self._changed.notify_all()

    def _next(self) -> _Ticket:
        return min(self._tickets, key=lambda ticket: ticket.background)

    def _await_turn(self, ticket: _Ticket, listener: Listener, is_abandoned: Callable[[], bool]) -> bool:
        reported = time.monotonic() - _REPORT_SECONDS
        while not is_abandoned():
            with self._changed:
                if self._changed.wait_for(lambda: not self._serving and self._next() is ticket, _POLL_SECONDS):
                    self._serving = ticket
                    return True
                ahead = sum(not other.background for other in self._tickets[: self._tickets.index(ticket)])
            if time.monotonic() - reported >= _REPORT_SECONDS:
                reported = time.monotonic()
                listener.on_progress(Progress("queued", None, self._usual_seconds and self._usual_seconds * ahead))
        return False
