"""The last resort for a sentence that looks like a request: the model chooses among readings that code has listed.

It never writes a value or a time. Its choice is read by the same code as any other sentence, and needs a "yes".
"""

from collections.abc import Callable
from functools import partial
from itertools import permutations
from string import ascii_uppercase

from agent.chat import mood
from agent.chat.knowledge import Knowledge
from agent.chat.readers import backups, checks, jobs, reminders
from agent.chat.readers.names import known_names
from agent.chat.request import Request
from agent.chat.steps import Save
from agent.core.errors import BusyError, UnavailableError
from agent.language.sentence import Sentence, fold
from agent.language.times.phrases import find_phrases
from agent.language.values import Value, kind_of
from agent.llm import interface
from agent.llm.grammar import one_of
from agent.llm.prompts import prompt_turns

_LONGEST = 240
_MOST_VALUES = 3
_SMALL_TALK = (
    r"^[¦, ]*(?:it|it's|there|there's|that|that's|this|the|thanks?|good|see you|happy|lol|yes|no|you|your|my|our|i"
    r"|i'm|we)\b|^[¦,]*(?:天气|谢谢|你|我的)|[了呢嘛]$|[很太真挺好]|\b(?:is|are|was|were)\b|是"
)


def read(request: Request, knowledge: Knowledge, model: interface.Model, listener: interface.Listener) -> Save | None:
    request = request.about(_with_names(request, knowledge))
    if not _looks_like_a_request(request.sentence):
        return None
    values = dict(zip(ascii_uppercase, request.sentence.values("ⓅⓇⓊⒸ"), strict=False))
    readings = _readings(values, request, knowledge)
    question = interface.Request(
        prefix=prompt_turns("request"),
        messages=[interface.Message("user", _lettered(request.sentence))],
        max_tokens=12,
        grammar=f"root ::= {one_of([*readings, 'none'])}",
    )
    try:
        choice = model.complete(
            question, interface.Listener(on_progress=listener.on_progress, cancelled=listener.cancelled)
        )
    except (UnavailableError, BusyError):
        return None
    if not (reading := readings.get(choice.text.strip())):  # a remote server may ignore the grammar
        return None
    return reading().doubting(request.say("ask.from_model"))


def _looks_like_a_request(sentence: Sentence) -> bool:
    """It has a schedule, or two places; talk and questions must not pay for a model call."""
    values = sentence.values("ⓅⓇⓊⒸ")
    if len(sentence.words) > _LONGEST or len(values) > _MOST_VALUES or mood.is_talk(sentence):
        return False
    whens = [phrase.when for phrase in find_phrases(sentence)]
    if values:
        return len(sentence.values("ⓅⓇ")) == 2 or any(when.recurs or when.clocks or when.delay for when in whens)
    return (
        any(when.clocks or when.delay or when.step for when in whens)
        and not mood.without_times(sentence).find(_SMALL_TALK)
        and bool(mood.without_times(sentence))
    )


def _with_names(request: Request, knowledge: Knowledge) -> Sentence:
    sentence = request.sentence
    for name, value in known_names(request, knowledge).items():
        if kind_of(value) != "quote" and (at := sentence.words.find(fold(name))) >= 0:
            sentence = sentence.with_value(at, at + len(fold(name)), kind_of(value), value)
    return sentence


def _lettered(sentence: Sentence) -> str:
    """Letters stand for the values: they cost one token each, and can't be mistyped."""
    letters = iter(ascii_uppercase)
    pieces = (
        piece if isinstance(piece, str) else piece.written if piece.kind in ("quote", "email") else f" {next(letters)} "
        for piece in sentence.pieces
    )
    return " ".join("".join(pieces).replace("\0", " ").split())


def _readings(values: dict[str, Value], request: Request, knowledge: Knowledge) -> dict[str, Callable[[], Save]]:
    readings: dict[str, Callable[[], Save]] = {"remind": partial(reminders.as_reminder, request)}
    places = {letter: value.text for letter, value in values.items() if value.kind in ("path", "remote")}
    for source, destination in (pair for pair in permutations(places, 2) if values[pair[0]].kind == "path"):
        readings[f"copy {source} to {destination}"] = partial(
            backups.backup_of, request, knowledge, (places[source], places[destination])
        )
    if len(values) <= 1:
        readings["write"] = partial(jobs.prompt_of, request, knowledge)
    for letter, value in values.items() if len(values) == 1 else ():
        kinds = {"path": {"disk": "disk_check", "log": "log_watch"}, "url": {"ping": "http_check"}}.get(value.kind, {})
        readings |= {
            f"{word} {letter}": partial(checks.check_of, kind, request, knowledge) for word, kind in kinds.items()
        }
        if value.kind in ("path", "command"):
            readings[f"run {letter}"] = partial(
                jobs.command_of, request, knowledge, value.text, request.sentence.drop("[ⓅⒸ]")
            )
    return readings
