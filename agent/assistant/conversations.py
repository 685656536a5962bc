"""Recognises a conversation when a stateless client sends its history again.

The client never saw the memories, tool calls and trimming in the model's own copy. Going on from that copy, and not
from the client's, is what lets the model read only the new message.
"""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from agent.llm.interface import Message

_KEPT = 32
_RETRY_WITHIN = timedelta(seconds=120)
_TELLING_MESSAGES = 4
"""Some clients drop the oldest turns. A tail this long is taken as proof of which conversation it is."""


@dataclass(frozen=True)
class Conversation:
    messages: list[Message] = field(default_factory=list)
    memories: dict[int, int] = field(default_factory=dict)
    """The version of each memory that has been shown, by id."""


@dataclass(frozen=True)
class _Entry:
    token_name: str
    history: list[int]
    conversation: Conversation


def _marks(history: Sequence[Message]) -> list[int]:
    """Chat adds any unseen notices below a reply, so a reply is known by its first paragraph."""
    texts = ((message.role, message.content.strip()) for message in history)
    return [hash((role, text.partition("\n\n")[0] if role == "assistant" else text)) for role, text in texts]


class Conversations:
    def __init__(self) -> None:
        self._entries: list[_Entry] = []
        self._first_sent: dict[int, datetime] = {}
        self._lock = threading.Lock()

    def find(self, token_name: str, history: Sequence[Message]) -> tuple[Conversation, int]:
        """The conversation that `history` goes on from, and how many of its messages that covers."""
        marks, best = _marks(history), (Conversation(), 0)
        for entry in self._entries:
            if entry.token_name == token_name and (covered := _covered(entry.history, marks)) >= max(1, best[1]):
                best = entry.conversation, covered
        return best

    def keep(self, token_name: str, history: Sequence[Message], conversation: Conversation) -> None:
        with self._lock:
            self._entries = [*self._entries, _Entry(token_name, _marks(history), conversation)][-_KEPT:]

    def occasion(self, token_name: str, history: Sequence[Message], now: datetime) -> str:
        """A name for this turn, which a client's retry of the same messages shares."""
        key = hash((token_name, *_marks(history)))
        with self._lock:
            self._first_sent = {other: at for other, at in self._first_sent.items() if abs(now - at) < _RETRY_WITHIN}
            return f"{key} {self._first_sent.setdefault(key, now).isoformat()}"


def _covered(known: list[int], sent: list[int]) -> int:
    for length in range(min(len(known), len(sent)), 0, -1):
        if sent[length - 1] == known[-1] and sent[:length] == known[-length:]:
            return length if length == len(known) or length >= _TELLING_MESSAGES else 0
    return 0
