"""Which devices a wish is aimed at, among those that can do what it asks."""

from dataclasses import replace

from agent.chat.devices.choosing import RefusalError, not_found
from agent.chat.devices.names import Found, find, known_terms, mentions_device, terms
from agent.chat.devices.wishes import Verb, Wish, clauses, wishes
from agent.chat.request import Request
from agent.homeassistant.entities import Entity, House
from agent.homeassistant.services import service_for
from agent.language.sentence import compiled

_STARTS = ("turn_on", "start", "activate", "run", "press")
# For each verb that people use, the verbs of services that it may mean.
_MEANINGS: dict[Verb, tuple[str, ...]] = {
    "on": (*_STARTS, "open"),
    "open": ("open", "unlock", *_STARTS),
    "start": _STARTS,
    "off": ("turn_off", "close", "stop"),
    "close": ("close", "lock", "turn_off", "stop"),
    "stop": ("stop", "turn_off"),
    "toggle": ("turn_off", "close"),
    "lock": ("lock",),
    "unlock": ("unlock",),
    "arm": ("arm_away",),
    "disarm": ("disarm",),
    "dock": ("dock",),
}
PERCENT_SERVICES = {
    "light": ("light.turn_on", "brightness_pct"),
    "fan": ("fan.set_percentage", "percentage"),
    "cover": ("cover.set_cover_position", "position"),
    "humidifier": ("humidifier.set_humidity", "humidity"),
}
# "Set the office temperature" is said to the office's thermostat.
_ASPECTS = {
    r"\btemp(?:erature)?\b|温度|室温": " any thermostat ",
    r"\bbrightness\b|亮度": " any light ",
    r"\bspeed\b|风速": " any fan ",
    r"\bhumidity\b|湿度": " any humidifier ",
    r"\bposition\b|开度|\bmode\b|模式": " ",
}
_TASK_WORDS = (
    r"\b(?:alarm|reminder|timer|back ?up|task|job|rule|automation|notification|alert|check|watch|schedule)s?\b"
    r"|闹钟|闹铃|提醒|计时|定时|备份|任务|规则|自动化|通知|告警|检查|监控"
)
_PRONOUN = r"it|them(?: all| both)?|(?:all|both)(?: of them)?|that|this|those|它们?|这个|那个|(?:两个|全部?)?都|全部"
_CONDITION = (
    r"\b(?:if|unless|except|but|when(?:ever)?|while|until|till|only|after|before|because|once|not|without|apart from"
    r"|other than|(?:as|so) long as)\b.*|(?:如果|要是|除非|除了|但是?|直到|只有|只要|别|不要).*"
)
_PLACE = r"(?: left| right)? (?:in|on) [\w' ]*(?:room|floor|kitchen|office|hall|garage)$| (?:up|down)stairs$"
_AND = r",? and |, ?|、|和|跟|以及|还有"


def readings_of(words: str, it: str | None = None) -> list[Wish]:
    """`it` is the ids of what a pronoun stands for. Without them, a sentence with one has no readings."""
    # With no verb and no device, as in 客厅26度, a setting is only a remark.
    found = [wish for wish in wishes(words) if not (wish.is_terse and wish.level) or mentions_device(wish.target)]
    if by_pronoun := [wish for wish in found if compiled(_PRONOUN).fullmatch(wish.target)]:
        return [replace(wish, target=it) for wish in by_pronoun] if it else []
    return found


def looks_like_command(words: str, house: House) -> bool:
    return any(resolve(wish, house) or is_about_device(wish, house) for wish in readings_of(clauses(words)[0]))


def names_device(wish: Wish, house: House) -> bool:
    """Stricter than `is_about_device`: "turn off photos" may be said of a task."""
    targets = resolve(wish, house)
    return (
        all(found.is_sure for _, found in targets) if targets else is_about_device(replace(wish, is_plain=False), house)
    )


def is_about_device(wish: Wish, house: House) -> bool:
    if compiled(rf"{_TASK_WORDS}|^(?:{_PRONOUN})(?: on| off)?$").search(wish.target):
        return wish.verb in ("arm", "disarm")
    if wish.is_terse and not set(terms(wish.target)) <= known_terms("devices", "rooms", "quantifiers"):
        return False
    if not wish.target.isprintable() or compiled(r"[`/]").search(wish.target.replace("a/c", "")):
        return False
    if _aside(wish.target, house):
        return True
    if wish.is_plain and (house.exposed or mentions_device(wish.target)):
        return True
    # The noun that says what it is comes last, but for a place: "the blinds in the kitchen".
    things = (known_terms("devices") - {"script"}) | ({"mode"} if house.exposed else set())
    noun = terms(compiled(rf"{_CONDITION}|{_PLACE}").sub("", _target(wish)))[-1:]
    return not things.isdisjoint(noun)


def resolve(wish: Wish, house: House) -> list[tuple[str, Found]]:
    """What each part of the target means, or nothing if any part means nothing."""
    able = [entity for entity in house.exposed if can(entity, wish)]
    whole = wish.target if find(wish.target, able).is_sure and find(wish.target, able).entities else _target(wish)
    for parts in ([whole], _parts(whole)):
        targets = [(part.strip() if parts[1:] else wish.target, find(part, able)) for part in parts]
        if all(found.entities for _, found in targets):
            return targets
    return []


def _target(wish: Wish) -> str:
    words = wish.target
    if wish.level or wish.mode or wish.verb in ("set", "adjust"):
        for aspect, kind in _ASPECTS.items():
            words = compiled(aspect).sub(kind, words)
    said = set(terms(words)) - {"all"}
    if said <= known_terms("rooms") and wish.level and wish.level.is_degrees:
        return f"{words} any thermostat"
    return words


def _parts(target: str) -> list[str]:
    """In "the kitchen and bedroom lights", the kitchen's are lights too."""
    parts = compiled(_AND).split(target)
    noun = next((term for term in reversed(terms(target)) if term in known_terms("devices")), "")
    ending = "s" if f"{noun}s" in target else ""
    return [f"{part} {noun}{ending}" if set(terms(part)) <= known_terms("rooms") else part for part in parts]


def can(entity: Entity, wish: Wish) -> bool:
    if wish.mode in ("away", "home", "night"):
        return entity.domain == "alarm_control_panel" and wish.verb in ("arm", "set") and not wish.level
    if wish.mode or wish.level or wish.verb in ("set", "adjust"):
        if wish.verb in ("off", "stop", "toggle", "lock", "unlock", "arm", "disarm", "dock"):
            return False
        if wish.mode or (wish.level and wish.level.is_degrees):
            return entity.domain == "climate"
        unit = wish.level.unit if wish.level else None
        return (entity.domain in PERCENT_SERVICES and unit in (None, "%")) or (entity.domain == "climate" and not unit)
    return plain_service(entity, wish.verb) is not None


def plain_service(entity: Entity, verb: Verb) -> str | None:
    service = next(filter(None, (service_for(entity.domain, meaning) for meaning in _MEANINGS[verb])), None)
    return f"{entity.domain}.toggle" if service and verb == "toggle" else service


def _aside(target: str, house: House) -> str | None:
    """The words after a device's name that are no part of it: "to red" in "the desk lamp to red"."""
    for joint in compiled(r" (?=(?:to|for|at|by|with|from|so|and|on|every|during)\b)|,").finditer(target):
        found, rest = find(target[: joint.start()], house.exposed), target[joint.end() :]
        if found.entities and found.is_sure and not mentions_device(rest):
            return rest
    return None


def refusal(request: Request, wish: Wish, house: House) -> RefusalError:
    if (condition := compiled(_CONDITION).search(wish.target)) or (aside := _aside(wish.target, house)):
        return RefusalError(request.say("devices.cannot_honour", words=condition[0] if condition else aside))
    found = find(wish.target, house.exposed)
    if found.is_sure and len(found.entities) == 1:
        return RefusalError(request.say("devices.cannot_do", device=found.entities[0].name))
    able = [entity for entity in house.exposed if can(entity, wish)]
    return not_found(request, wish.target, able or house.exposed)
