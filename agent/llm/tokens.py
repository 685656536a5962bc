"""Budgets in tokens, without loading a tokenizer."""

import math
import re
from collections.abc import Iterable

from agent.llm.interface import Message

TURN_TOKENS = 5
"""What ChatML adds around each message."""
_PIECES = re.compile(
    r"(?P<word>[A-Z]?[a-z]{1,20})|(?P<run>([ -/:-@\[-`{-~\t])\3{3,20})|(?P<wide>[^\0-\u07ff])|[^ ]| {2,3}"
)
_GAP = " […] "


def estimate_tokens(text: str) -> int:
    """Errs high for English. Digits and capitals count one each, and a Chinese character two."""
    return sum(map(_cost, _PIECES.finditer(text)))


def _cost(piece: re.Match[str]) -> int:
    if piece["word"] or piece["run"]:
        return math.ceil(len(piece[0]) / 7)
    return 2 if piece["wide"] else 1


def estimate_messages(messages: Iterable[Message]) -> int:
    return sum(TURN_TOKENS + estimate_tokens(message.content) for message in messages)


def head(text: str, tokens: int) -> str:
    """As much of the start as fits. The time this takes does not grow with the rest."""
    for piece in _PIECES.finditer(text):
        tokens -= _cost(piece)
        if tokens < 0:
            return text[: piece.start()]
    return text


def tail(text: str, tokens: int) -> str:
    start = len(text)
    for piece in reversed(list(_PIECES.finditer(text, max(0, len(text) - tokens * 8)))):
        tokens -= _cost(piece)
        if tokens < 0:
            break
        start = piece.start()
    return text[start:]


def fits(text: str, tokens: int) -> bool:
    return len(head(text, tokens)) == len(text)


def excerpt(text: str, tokens: int) -> str:
    """The whole text if it fits, or else its start and its end."""
    if fits(text, tokens):
        return text
    half = max(0, tokens - estimate_tokens(_GAP)) // 2
    return head(text, half).rstrip() + _GAP + tail(text, half).lstrip()
