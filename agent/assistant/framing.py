"""Turns what a client sent into what the model reads."""

import re
from collections.abc import Sequence
from datetime import datetime

from agent.assistant.calls import as_data
from agent.core.memory import Recalled
from agent.llm.interface import Message
from agent.llm.tokens import excerpt, fits, head

_CLIENT_PROMPT_TOKENS = 35
_MESSAGE_TOKENS, _OLD_REPLY_TOKENS = 400, 40
_CHANGING = re.compile(r"\d:\d\d|\d{4}|\b(?:date|time|today)\b|时间|日期|今天", re.IGNORECASE)
_ABOUT_NOW = re.compile(
    r"\b(?:today|tonight|tomorrow|yesterday|what (?:time|day|date|year|month)|the (?:time|date)"
    r"|how many days)\b|今天|明天|昨天|几点|几号|日期|星期几|周几|今年",
    re.IGNORECASE,
)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\n")


def client_prompt(messages: Sequence[Message]) -> list[Message]:
    """The opening sentences of a client's system prompt. The rest is mostly its clock and its own tools."""
    text = head("\n".join(message.content for message in messages if message.role == "system"), 500)
    kept = ""
    for sentence in filter(None, map(str.strip, _SENTENCE_END.split(text))):
        if not _CHANGING.search(sentence):
            if not fits(f"{kept} {sentence}", _CLIENT_PROMPT_TOKENS):
                break
            kept = f"{kept} {sentence}".strip()
    return [Message("system", as_data(kept))] if kept else []


def spoken(messages: Sequence[Message]) -> list[Message]:
    """The user's and the assistant's words. A client's own tool traffic means nothing here."""
    return [message for message in messages if message.role in ("user", "assistant") and message.content.strip()]


def as_history(messages: Sequence[Message]) -> list[Message]:
    """Turns that the model has not read, such as receipts. Of the replies, only the last is worth reading whole."""

    def shortened(message: Message) -> Message:
        is_old_reply = message.role == "assistant" and message is not messages[-1]
        return Message(
            message.role, as_data(excerpt(message.content, _OLD_REPLY_TOKENS if is_old_reply else _MESSAGE_TOKENS))
        )

    return list(map(shortened, messages))


def with_context(text: str, memories: Sequence[Recalled], now: datetime, readings: Sequence[str] = ()) -> str:
    """The clock costs twenty tokens, so it is shown only to a message that may need it."""
    lines = [" ".join(item.memory.text.split()) for item in memories] + list(readings)
    lines += [f"It is now {now:%A %-d %B %Y, %H:%M}."] if _ABOUT_NOW.search(text) else []
    return tagged("memory", "\n".join(lines)) + as_data(text)


def tagged(tag: str, data: str) -> str:
    return f"<{tag}>\n{as_data(data)}\n</{tag}>\n" if data else ""
