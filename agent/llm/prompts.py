"""The files in prompts/. A line such as `--- user` begins a turn; a file with no such line is one system turn."""

import re
from functools import cache
from typing import Any

from agent.core.files import data_folder
from agent.llm.interface import Message

_TURN = re.compile(r"^--- (system|user|assistant|tool)\n", re.MULTILINE)


@cache
def prompt_text(name: str) -> str:
    return (data_folder("prompts") / f"{name}.txt").read_text(encoding="utf-8").strip()


@cache
def prompt_turns(name: str) -> tuple[Message, ...]:
    parts: list[Any] = ["system", *_TURN.split(prompt_text(name))]
    return tuple(
        Message(role, text.strip()) for role, text in zip(parts[::2], parts[1::2], strict=True) if text.strip()
    )
