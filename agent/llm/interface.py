"""What the rest of Hearth knows about the model and the embedder."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal, Protocol

from agent.core.errors import HearthError

WorkerState = Literal["ready", "loading", "unloaded", "off", "failed"]


class TooLongError(HearthError):
    """The prompt does not fit the model's context."""


@dataclass(frozen=True)
class Message:
    role: Literal["system", "user", "assistant", "tool"]
    content: str


@dataclass(frozen=True)
class Progress:
    """What a waiting person is waiting for."""

    stage: Literal["queued", "downloading", "loading", "reading"]
    fraction: float | None = None
    seconds_left: float | None = None


@dataclass(frozen=True)
class Listener:
    """The client's end of a request: it hears text and progress as they come, and can hang up."""

    on_text: Callable[[str], None] = lambda _: None
    on_progress: Callable[[Progress], None] = lambda _: None
    cancelled: threading.Event = field(default_factory=threading.Event)


@dataclass(frozen=True)
class Request:
    prefix: Sequence[Message]
    """Byte-stable turns, whose state is cached on disk."""
    messages: Sequence[Message]
    max_tokens: int
    grammar: str | None = None
    """GBNF."""
    temperature: float = 0
    background: bool = False
    """Background work gives way to a person who is waiting, and is finished afterwards."""


@dataclass(frozen=True)
class Usage:
    read: int = 0
    cached: int = 0
    written: int = 0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(self.read + other.read, self.cached + other.cached, self.written + other.written)


@dataclass(frozen=True)
class Completion:
    text: str
    finish_reason: Literal["stop", "length", "cancelled"] = "stop"
    usage: Usage = Usage()


@dataclass(frozen=True)
class WorkerStatus:
    name: str
    state: WorkerState
    detail: str = ""
    """Why it failed, what it is downloading, or that it stands in for another model."""
    queued: int = 0


class Model(Protocol):
    def complete(self, request: Request, listener: Listener | None = None) -> Completion:
        """Wait for a turn and answer. Raises UnavailableError or BusyError, and emits a `model` trace event."""

    def status(self) -> WorkerStatus:
        """Never blocks and never loads anything."""

    def close(self) -> None: ...


class Embedder(Protocol):
    def embed(self, texts: Sequence[str]) -> list[bytes]:
        """Unit vectors as packed float32, loading the embedder if need be. Raises UnavailableError."""

    def wake(self) -> None:
        """Start loading, without waiting."""

    def status(self) -> WorkerStatus:
        """Never blocks and never loads anything."""

    def close(self) -> None: ...
