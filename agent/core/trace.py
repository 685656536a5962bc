"""Events of the run or turn in progress. Like logging, any layer may emit one."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

Sink = Callable[[str, dict[str, Any]], None]
_sink: ContextVar[Sink | None] = ContextVar("trace_sink", default=None)


def event(kind: str, /, **details: Any) -> None:
    """Record that something happened. Outside a trace, this does nothing."""
    if sink := _sink.get():
        sink(kind, details)


@contextmanager
def events_to(sink: Sink) -> Iterator[None]:
    previous = _sink.set(sink)
    try:
        yield
    finally:
        _sink.reset(previous)
