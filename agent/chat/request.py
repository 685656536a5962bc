"""A sentence being understood, with the answers that the user has given about it so far."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal, TypeVar
from zoneinfo import ZoneInfo

from agent.core.caller import Caller
from agent.core.fields import Language
from agent.core.triggers import Trigger
from agent.language.numbers import ORDINAL, WHOLE, whole
from agent.language.sentence import Sentence
from agent.language.terms import coverage
from agent.language.wording import say

T = TypeVar("T")

_MOST_OPTIONS = 8
_POSITION = rf"^(?:the |number |no\.? ?|#|option |第|选)*({ORDINAL}|{WHOLE}|last|最后一)(?: one|[个条项号])?[.!]?$"


class Unclear(Exception):  # noqa: N818
    """Something must be asked. The sentence is then read again, with the reply as `Request.answer(slot)`."""

    def __init__(self, slot: str, question: str, *, takes_yes: bool = False) -> None:
        super().__init__(question)
        self.slot, self.question, self.takes_yes = slot, question, takes_yes


@dataclass(frozen=True)
class Request:
    sentence: Sentence
    language: Language
    now: datetime
    """In the user's zone."""
    caller: Caller
    text: str = ""
    """All of what the user wrote."""
    answers: tuple[tuple[str, str], ...] = ()
    trigger: Trigger | None = None
    """Set when a device condition has taken the place of a time."""
    focus: tuple[str, ...] = ()
    """The tasks that this conversation last spoke of."""
    just_remembered: int | None = None
    """The memory that the last turn saved."""
    nothing_to_undo: Literal["forgotten_for_good", "nothing_just_changed"] | None = None
    """Why an "undo" can't mean the last turn."""
    follows_talk: bool = False
    """The conversation's last reply was about no task."""

    @property
    def zone(self) -> ZoneInfo:
        assert isinstance(self.now.tzinfo, ZoneInfo)
        return self.now.tzinfo

    def say(self, key: str, /, **values: object) -> str:
        return say(self.language, key, **values)

    def about(self, sentence: Sentence) -> "Request":
        return replace(self, sentence=sentence)

    def answers_to(self, slot: str) -> list[Sentence]:
        return [Sentence.of(text).trim() for asked, text in self.answers if asked == slot]

    def answer(self, slot: str) -> Sentence | None:
        return next(reversed(self.answers_to(slot)), None)

    def choose(self, slot: str, question: str, options: Mapping[str, T]) -> T:
        """The option that the user picked by number or by name; asks if they have not."""
        labels = list(options)
        if (answer := self.answer(slot)) and (label := _picked(answer, labels)):
            return options[label]
        lines = [f"{number}. {label}" for number, label in enumerate(labels[:_MOST_OPTIONS], 1)]
        if len(labels) > _MOST_OPTIONS:
            lines.append(self.say("answer.more", count=len(labels) - _MOST_OPTIONS))
        # A voice client keeps listening only if the reply ends in a question mark.
        raise Unclear(slot, "\n".join([*lines, question]))


def _picked(answer: Sentence, labels: list[str]) -> str | None:
    if position := answer.find(_POSITION):
        number = len(labels) if position[1] in ("last", "最后一") else whole(position[1])
        return labels[number - 1] if 1 <= number <= len(labels) else None
    if exact := [label for label in labels if label.casefold() == answer.text.casefold()]:
        return exact[0]
    fitting = [label for label in labels if coverage(answer.text, label) == 1]
    return fitting[0] if len(fitting) == 1 else None
