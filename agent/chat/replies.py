"""Reads a message in the light of the draft that is open: a yes, a no, an answer, or something new."""

from dataclasses import dataclass, replace

from agent.chat import mood
from agent.chat.drafts import Draft
from agent.chat.knowledge import Knowledge
from agent.chat.readers.backups import RETENTION
from agent.chat.readers.controls import UNDO
from agent.chat.request import Request
from agent.chat.steps import Ask, Converse, Edit, Save, Step, Tell
from agent.chat.timing import time_answer
from agent.chat.understanding import Reader, understand
from agent.language.sentence import Sentence
from agent.language.terms import coverage

_LONGEST_ANSWER = 300
_LONGEST_MISHEARD_ANSWER = 24


@dataclass(frozen=True)
class Reading:
    step: Step
    request: Request
    is_confirmed: bool = False
    uses_draft: bool = True


def read_reply(request: Request, draft: Draft, knowledge: Knowledge, *last_resorts: Reader) -> Reading | None:
    """None if the message has nothing to do with the draft."""
    sentence, asked = request.sentence, draft.step
    original = replace(
        request,
        sentence=mood.plain(draft.text),
        text=draft.text,
        language=draft.language,
        answers=draft.answers,
        focus=draft.focus,
    )
    if mood.is_no(sentence) or (sentence.find(UNDO) and not draft.is_offer):
        key = "receipt.offer_declined" if draft.is_offer else "receipt.dropped"
        return Reading(Tell(text=original.say(key), intent="chat", about=list(request.focus)), original)
    if mood.is_yes(sentence) and not isinstance(asked, Ask):
        return Reading(asked, original, is_confirmed=True)
    if draft.is_offer or len(request.text) > _LONGEST_ANSWER:
        return None

    is_time = time_answer(sentence) is not None
    if isinstance(asked, Ask):
        is_plain_answer = mood.is_yes(sentence) or is_time or sentence.find(r"^(?:to |from |到|备份到)?[ⓅⓇⓊⓆ]$")
        answers = _answers(sentence, asked.slot) or [(asked.slot, request.text)]
        if not is_plain_answer and len(answers) == 1 and _is_new_request(request, knowledge, asked):
            return None
    elif is_time and isinstance(asked, Save | Edit):
        answers = [("time", request.text)]  # "no, at 4pm"
    else:
        return None
    answered = replace(original, answers=(*draft.answers, *answers))
    step = understand(answered, knowledge, *last_resorts)
    if step != asked or (is_time and answers[0][0] == "time"):
        return Reading(step, answered)
    is_misheard = (
        isinstance(asked, Ask) and len(sentence.words) <= _LONGEST_MISHEARD_ANSWER and not mood.is_question(sentence)
    )
    return Reading(step, original) if is_misheard or is_time else None


def _answers(sentence: Sentence, slot: str) -> list[tuple[str, str]] | None:
    """A reply may answer more than was asked: "/mnt/usb, and make it 3am"."""
    parts = [sentence.slice(*part.span(1)).trim("and ") for part in sentence.find_all(r"(.+?)(?:,| but |但是?|$)")]
    if len(parts) < 2 or time_answer(sentence):
        return None
    slots = ["time" if time_answer(part) else "retention" if _is_retention(part) else slot for part in parts]
    is_clear = len(set(slots)) == len(slots) and slot in slots
    return [(name, part.text) for name, part in zip(slots, parts, strict=True)] if is_clear else None


def _is_retention(words: Sentence) -> bool:
    return any(words.find(f"^(?:{pattern})$") for pattern in RETENTION)


def _is_new_request(request: Request, knowledge: Knowledge, asked: Ask) -> bool:
    """ "The photo backup" answers "which task?", though by itself it might start a new one."""
    step = understand(request, knowledge)
    is_fragment = isinstance(step, Converse) or (
        isinstance(step, Ask) and asked.slot != "time" and not request.sentence.find("remind me|提醒我")
    )
    is_the_name = step.kind == "remember" and step.name and coverage(step.name[0], asked.text) == 1
    return not is_fragment and not is_the_name
