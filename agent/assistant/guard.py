"""Stands between the model and the user, passing text on a sentence at a time."""

import re
import threading
from collections import Counter
from collections.abc import Callable

from agent.assistant.calls import CALL_TAG
from agent.assistant.claims import Grounds, is_false_claim

_SENTENCE = re.compile(r".*?(?:[.!?]+[\"'”)*]*(?=\s)|[。！？\n])", re.DOTALL)
_ASSENT = re.compile(
    r"(?:\W*(?:ok(?:ay)?|sure(?: thing)?|of course|certainly|absolutely|alright|got it|no problem|understood|yes"
    r"|好的?|没问题|当然|可以|收到))+\W*",
    re.IGNORECASE,
)
_FORGERY = re.compile(r"</?(?:tool_response|memory)>")
_FENCE = "```"
_LOOPING = 3


class Guard(threading.Event):
    """Also the request's `cancelled` event: it is set when the client hangs up, or the model should be stopped."""

    def __init__(self, grounds: Grounds, on_text: Callable[[str], None], hung_up: threading.Event) -> None:
        super().__init__()
        self._grounds, self._on_text, self._hung_up = grounds, on_text, hung_up
        self._unchecked = self._held = ""
        self._in_code = self._in_call = False
        self._seen: Counter[str] = Counter()
        self.passed = ""
        self.withheld: str | None = None

    def is_set(self) -> bool:
        return super().is_set() or self._hung_up.is_set()

    def hear(self, text: str) -> None:
        if self._in_call:
            return
        self._unchecked, tag, _ = (self._unchecked + text).partition(CALL_TAG)
        self._in_call = bool(tag)
        while not self.is_set() and (sentence := _SENTENCE.match(self._unchecked)):
            self._unchecked = self._unchecked[sentence.end() :]
            self._check(sentence[0])

    def finish(self) -> None:
        """The end of the reply ends its last sentence. Before a tool call, that is only the model thinking aloud."""
        if not self.is_set() and not self._in_call:
            before, bracket, after = self._unchecked.rpartition("<")
            self._check(before if bracket and CALL_TAG.startswith(f"<{after}") else self._unchecked)
            if not self.is_set():
                self._pass(self._held.rstrip())

    def _check(self, sentence: str) -> None:
        line = sentence.strip()
        self._seen[line] += 1
        if _FORGERY.search(line) or (not self._in_code and is_false_claim(line, self._grounds)):
            self.withheld = line
            self.set()
        elif not self._in_code and len(line) > 12 and self._seen[line] == _LOOPING:
            self.set()
        elif not line or _ASSENT.fullmatch(line):
            self._held += sentence  # "Sure!" must not go out ahead of a claim that is then withheld.
        else:
            self._pass(self._held + sentence.rstrip())
            self._held = sentence[len(sentence.rstrip()) :]
        self._in_code ^= line.count(_FENCE) % 2 == 1

    def _pass(self, text: str) -> None:
        if text := text if self.passed else text.lstrip():
            self.passed += text
            self._on_text(text)
