"""Reads the condition of a rule as a `state` trigger on one entity."""

from dataclasses import dataclass, replace
from datetime import time

from agent.chat.devices.choosing import RefusalError, choose, not_found, shielded
from agent.chat.devices.names import Found, find, known_terms, mentions_device, terms
from agent.chat.devices.predicates import Predicate, from_above, has_opener, predicates, state_for
from agent.chat.devices.questions import find_gauges, gauge_attribute
from agent.chat.request import Request
from agent.core.fields import YEAR_SECONDS
from agent.core.triggers import State
from agent.homeassistant.entities import Entity, House
from agent.homeassistant.units import convert, is_temperature
from agent.language.sentence import COMMAND, GAP, PATH, REMOTE, URL, Sentence, compiled
from agent.language.times.phrases import find_phrases, find_window

# With no "if", only one of these after the condition makes a Chinese sentence a rule.
_THEN = r"(?:的?时候?|的话|[之以]?后)(?:,?[就则便])?|,?[就则便]|(?=,?(?:告诉|通知|提醒)我)"
_SECOND_CONDITION = (
    r"\b(?:if|unless|except|when(?:ever)?|while|until|otherwise|else|provided|(?:as|so) long as)\b.*"
    r"|(?:如果|要是|除非|除了|直到|否则|不然|而且|并且|且|或者|[高低]于).*"
)
_CLOCK, _CLOCK_CHINESE = (
    r"\d\d?(?::\d\d)? ?[ap]m\b|\d\d:\d\d|noon",
    r"(?:[早晚]上|[上下]午|凌晨)[\d一二两三四五六七八九十]+点半?",
)
_OPEN_WINDOWS = {
    r"\b(?:during|in) the day(?:time)?\b": "between 07:00 and 19:00",
    "白天": "早上7点到晚上7点",
    rf"\bafter ({_CLOCK}),? (?:and|but) before ({_CLOCK})": r"between \1 and \2",
    rf"\bafter ({_CLOCK})": r"between \1 and 00:00",
    rf"\bbefore ({_CLOCK})": r"between 00:00 and \1",
    rf"({_CLOCK_CHINESE})[以之]?后": r"\1到凌晨0点",
    rf"({_CLOCK_CHINESE})[以之]?前": r"凌晨0点到\1",
}
_GOES_ON = r"^[ ,]*(?:(?:and|or|but)\b(?! then)|[但或和]).*"


@dataclass(frozen=True)
class Condition:
    trigger: State
    entity: Entity
    rest: Sentence
    """What to do."""
    is_sure: bool


def read_condition(request: Request, house: House) -> Condition | None:
    """None unless the sentence has a condition on a device."""
    window = find_window(shielded(_with_both_ends(request.sentence), house))
    sentence = Sentence.of(window[1].drop(rf"(?:[只仅]|\bonly ){GAP}").trim().text) if window else request.sentence
    if _is_reminders_text(sentence):
        return None
    readings = [found for found in predicates(sentence) if _is_condition(found, sentence)]
    subjects = [(predicate, _subject(predicate, house)) for predicate in readings]
    for predicate, found in sorted(subjects, key=lambda pair: not pair[1].is_sure):
        if found.entities and (found.is_sure or _names_device(predicate)):
            condition = _condition(request, sentence, predicate, found, house)
            return replace(condition, trigger=_within(request, condition.trigger, window[0])) if window else condition
    for predicate in filter(_names_device, readings):
        if second := compiled(r"\b(?:and|or)\b.*|[和或且].*").search(predicate.subject):
            raise RefusalError(request.say("devices.one_condition", words=second[0]))
        if phrases := find_phrases(Sentence.of(predicate.subject)):
            raise RefusalError(
                request.say("devices.cannot_honour", words=predicate.subject[phrases[0].start : phrases[0].end])
            )
        if predicate.limit and (other := find_gauges(predicate.subject, house)).entities and not predicate.hint:
            raise RefusalError(
                request.say("devices.wrong_unit", device=other.entities[0].name, unit=predicate.limit.unit)
            )
        raise not_found(request, predicate.subject or predicate.hint, _able(predicate, house) or house.exposed)
    return None


def _with_both_ends(sentence: Sentence) -> Sentence:
    """Spell out a window that is given loosely. One that is given one end has midnight as the other."""
    for pattern, window in _OPEN_WINDOWS.items():
        if match := sentence.find(pattern):
            before, after = sentence.slice(0, match.start()).text, sentence.slice(match.end()).text
            return Sentence.of(f"{before} {match.expand(window)} {after}")
    return sentence


def _is_reminders_text(sentence: Sentence) -> bool:
    """As in "remind me at 9pm to check if the door is locked", where the "if" is for the person to act on."""
    opener = has_opener(sentence)
    before = sentence.slice(0, opener.start()) if opener else sentence
    if opener and before.find(r"\b(?:check|see|ask(?: \w+)?|find out|wonder(?:ing)?) $"):
        return True
    reminder = before.find(r"\bremind \w+ (?!when|if)\w|(?:提醒|叫)我(?![一的]).")
    return bool(reminder and find_phrases(before if opener else before.slice(0, reminder.start())))


def _is_condition(predicate: Predicate, sentence: Sentence) -> bool:
    if compiled(f"[{PATH}{REMOTE}{URL}{COMMAND}{GAP}]|提醒|叫我|remind").search(predicate.subject):
        return False
    if predicate.has_opener:
        return True
    rest = sentence.words[predicate.end :]
    if compiled("^[把将让]|[,;]").search(predicate.subject) or not rest.strip(" ,.!"):
        return False
    return bool(
        compiled(_THEN).match(rest)
        or (predicate.limit and (rest[0] == "," or not sentence.words[: predicate.end].isascii()))
    )


def _names_device(predicate: Predicate) -> bool:
    in_degrees = predicate.limit is not None and predicate.limit.is_degrees
    return bool(predicate.hint) or in_degrees or mentions_device(predicate.subject, "quantities")


def _able(predicate: Predicate, house: House) -> list[Entity]:
    if predicate.sense:
        return [entity for entity in house.exposed if state_for(predicate.sense, entity)]
    return [entity for entity in house.exposed if entity.domain in ("sensor", "climate", "number", "input_number")]


def _subject(predicate: Predicate, house: House) -> Found:
    words, limit = f"{predicate.subject} {predicate.hint}".strip(), predicate.limit
    if limit is None:
        return find(words, _able(predicate, house))
    if limit.is_degrees or (limit.unit is None and set(terms(words)) <= known_terms("rooms")):
        return find_gauges(f"{words} temperature", house)
    found = find_gauges(words, house)
    fitting = [
        entity
        for entity in found.entities
        if not limit.unit
        or convert(0, limit.unit, house.unit(entity, gauge_attribute(entity, words)) or "-") is not None
    ]
    # "The freezer is above -10" names no quantity, but a thermometer is the natural reading.
    is_sure = found.is_sure or all(is_temperature(house.unit(entity)) for entity in fitting)
    return Found(tuple(fitting), is_sure=is_sure or bool(limit.unit and limit.unit != "%"))


def _condition(request: Request, sentence: Sentence, predicate: Predicate, found: Found, house: House) -> Condition:
    before, after = sentence.slice(0, predicate.start), sentence.slice(predicate.end)
    for second in (after.find(_GOES_ON), after.find(_SECOND_CONDITION), before.find(_SECOND_CONDITION)):
        if second:
            raise RefusalError(request.say("devices.one_condition", words=second[0].strip(" ,.")))
    if predicate.lasting and predicate.lasting > YEAR_SECONDS:
        raise RefusalError(request.say("devices.too_long"))
    (entity,), is_sure = choose(request, predicate.subject or predicate.hint, replace(found, is_all=False))
    then = compiled(_THEN).match(after.words)
    rest = sentence.without(predicate.start, predicate.end + (then.end() if then else 0))
    rest = rest.trim(r"then\b|only\b|please\b|automatically\b|那么?|请|帮我|自动", r"\bonly|\bbut|\bplease")
    lasting = predicate.lasting or None
    if predicate.sense:
        trigger = State(entity=entity.id, to=state_for(predicate.sense, entity), for_=lasting)
        # A plug stays on when the washer has finished.
        return Condition(trigger, entity, rest, is_sure and (predicate.sense != "done" or entity.domain == "vacuum"))
    return Condition(_threshold(predicate, entity, house, sentence.words, lasting), entity, rest, is_sure)


def _threshold(predicate: Predicate, entity: Entity, house: House, words: str, lasting: int | None) -> State:
    assert predicate.limit
    attribute = gauge_attribute(entity, predicate.subject)
    own = house.unit(entity, attribute)
    unit = predicate.limit.unit_among(own, words)
    now = entity.number(attribute)
    if predicate.reaches and now is not None and (convert(now, own, unit) or 0) > predicate.limit.value + 1:
        predicate = from_above(predicate)
    above, below = (limit.value if limit else None for limit in (predicate.above, predicate.below))
    return State(entity=entity.id, attribute=attribute, above=above, below=below, unit=unit, for_=lasting)


def _within(request: Request, trigger: State, window: tuple[time, time]) -> State:
    if window[0] == window[1]:
        raise RefusalError(request.say("devices.empty_window"))
    return trigger.model_copy(update={"between": window})
