"""Keeps a conversation within the model's context.

Any change to the start of a prompt has all the rest read again, which takes minutes. So nothing is touched until
the window is full, and then enough goes for many more turns.
"""

import re
from collections.abc import Sequence

from agent.assistant.calls import Result
from agent.assistant.statements import statements
from agent.llm.interface import Message
from agent.llm.prompts import prompt_text
from agent.llm.tokens import TURN_TOKENS, estimate_messages, estimate_tokens, excerpt, head

_LINE_TOKENS = 40
_RECALLED = re.compile(r"\A<memory>.*?</memory>\s*", re.DOTALL)


def fit(messages: Sequence[Message], budget: int) -> list[Message]:
    """Trim old tool output; then sum up the middle; and only as a last resort shorten the latest turn."""
    if estimate_messages(messages) <= budget:
        return list(messages)
    trimmed = [_without_output(message) for message in messages[:-1]] + [messages[-1]]
    if estimate_messages(trimmed) <= budget * 2 // 3:
        return trimmed
    start = _start_of_latest(trimmed, budget // 3)
    system = [message for message in trimmed[:start] if message.role == "system" and not _is_summary(message)]
    return _shortened([*system, *_summary(trimmed[:start], budget // 8), *trimmed[start:]], budget)


def _without_output(message: Message) -> Message:
    if message.role != "tool" or estimate_tokens(message.content) <= 2 * _LINE_TOKENS:
        return message
    output = message.content.removeprefix("<tool_response>\n")
    return Result(f"{head(output, _LINE_TOKENS)} […]").as_message()


def _start_of_latest(messages: list[Message], tokens: int) -> int:
    """Where the latest whole turns that fit begin. The last turn is kept whatever its size."""
    start = None
    for at in reversed(range(len(messages))):
        tokens -= estimate_messages([messages[at]])
        if tokens < 0 and start is not None:
            break
        if messages[at].role == "user":
            start = at
    return start or 0


def _is_summary(message: Message) -> bool:
    return message.role == "system" and message.content.startswith(prompt_text("earlier"))


def _summary(middle: list[Message], tokens: int) -> list[Message]:
    """The user's own words: what they stated, then what they last asked. A model would take minutes, and invent."""
    lines: list[str] = []
    for message in middle:
        if _is_summary(message):
            lines += message.content.splitlines()[1:]
        elif message.role == "user":
            said = _RECALLED.sub("", message.content)
            lines += statements(said) or [excerpt(" ".join(said.split()), _LINE_TOKENS)]
    lines = list(dict.fromkeys(lines))
    kept = set()
    for line in sorted(reversed(lines), key=lambda line: not statements(line)):  # noqa: C414 - the newer win ties
        if (cost := estimate_tokens(line) + 1) <= tokens:
            kept.add(line)
            tokens -= cost
    return [Message("system", "\n".join([prompt_text("earlier"), *filter(kept.__contains__, lines)]))] if kept else []


def _shortened(messages: list[Message], budget: int) -> list[Message]:
    """Cut the longest messages down to a common size."""
    if estimate_messages(messages) <= budget:
        return messages
    room, size = budget - TURN_TOKENS * len(messages), 0
    for done, tokens in enumerate(sorted(estimate_tokens(message.content) for message in messages)):
        size = room // (len(messages) - done)
        if tokens > size:
            break
        room -= tokens
    return [Message(message.role, excerpt(message.content, max(size, 8))) for message in messages]
