"""From words to the devices meant: asks when several match, and names the nearest when none does."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from agent.chat.devices.amounts import AMOUNT, AMOUNT_WITH_UNIT
from agent.chat.devices.names import Found, nearest
from agent.chat.request import Request
from agent.homeassistant.entities import Entity, House
from agent.language.describe import listed
from agent.language.sentence import Sentence, fold

# Words of devices that the time grammar would take for its own.
_NOT_A_TIME = (
    rf"\bbetween {AMOUNT} and {AMOUNT_WITH_UNIT}|{AMOUNT}[到至~]{AMOUNT_WITH_UNIT}|(?<![\d:.]){AMOUNT_WITH_UNIT}"
    rf"|(?:(?<=[a-zⓆ] )(?<![ap]m )(?<!quarter )(?<!ten )(?<!five )to|(?<=[调设])[到为成至])"
    rf" ?{AMOUNT}(?= ?(?:$|,|at |in |on |every |to[mn]))"
    rf"|(?:(?<=above )|(?<=below )|(?<=over )|(?<=under )|(?<=than )|(?<=[高低]于)|(?<=超过)){AMOUNT}(?![\d:点])"
    r"|night ?(?:light|mode)s?|夜灯|\b(?:first|second|third|1st|2nd|3rd) floor|\bto (?:half|night)\b|一半"
    r"|(?<=[亮暗高低大小])一点|每一?[个盏](?=[灯房窗])"
    r"|\b(?:each and every|every|each)(?: single)?(?= (?:light|lamp|fan|blind|curtain|plug|window))"
)
# The same, where only the group is to be hidden: "set the AC at 24", "turn the lamp on tomorrow".
_IN_CONTEXT = (
    r"^(?:set|put) (?:(?! to ).)*? (?P<hidden>(?:at|on) \d\d(?:\.\d)?)$",
    r"\b(?:turn|switch|put|come|go)(?!.* off\b)(?:(?! to ).)*? (?P<hidden>on)\b",
)


class RefusalError(Exception):
    """The sentence is about devices, but can't be carried out. The message says why."""


def shielded(sentence: Sentence, house: House) -> Sentence:
    """Hide values and names, so that neither "to 24" nor Movie Night is read as a time. `.text` gives them back."""
    names = {fold(name) for entity in house.exposed for name in (entity.name, *entity.listing.aliases)}
    present = [name for name in names if name in sentence.words and (" " in name or not name.isascii()) and name[1:]]
    for pattern in (*(_literal(name) for name in sorted(present, key=len, reverse=True)), *_IN_CONTEXT, _NOT_A_TIME):
        for match in reversed(sentence.find_all(pattern)):
            start = match.start("hidden" if pattern in _IN_CONTEXT else 0)
            sentence = sentence.with_value(start, match.end(), "quote", match[0])
    return sentence


def _literal(name: str) -> str:
    return rf"(?<![a-z0-9]){re.escape(name)}(?![a-z0-9:])"


def choose(request: Request, words: str, found: Found, *, allow_all: bool = False) -> tuple[list[Entity], bool]:
    """The entities, and whether it is certain that they are the ones meant."""
    entities = sorted(found.entities, key=lambda entity: entity.name)
    if found.is_all or len(entities) == 1:
        return entities, found.is_sure
    choices = {label: [entity] for label, entity in zip(labels(entities), entities, strict=True)}
    if allow_all and found.is_sure:
        choices[request.say("devices.all_of_them")] = entities
        if (reply := request.answer(f"device:{words}")) and reply.find(r"^(?:all|both|every\w*)\b|都|全部|所有"):
            return entities, True
    return request.choose(f"device:{words}", request.say("devices.which", words=words), choices), True


def labels(entities: Sequence[Entity]) -> list[str]:
    """Names that tell the entities apart: with the area where names repeat, or failing that, the id."""
    names = [entity.name for entity in entities]
    placed = [f"{entity.name} ({next(iter(entity.listing.places), entity.id)})" for entity in entities]
    uses = Counter(names + placed)
    return [
        name if uses[name] == 1 else place if uses[place] == 1 else f"{name} ({entity.id})"
        for entity, name, place in zip(entities, names, placed, strict=True)
    ]


def not_found(request: Request, words: str, candidates: Iterable[Entity]) -> RefusalError:
    text = request.say("devices.no_such", words=words)
    if near := labels(nearest(words, candidates)):
        text += request.say("devices.nearest", names=listed(near, request.language), count=len(near))
    return RefusalError(text)
