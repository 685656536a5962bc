"""Turns a command's words into service calls on the devices that they name."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from pydantic import JsonValue

from agent.chat.devices.choosing import RefusalError, choose, not_found
from agent.chat.devices.names import Found, find, known_terms, mentions_device, terms
from agent.chat.devices.wishes import SETTING, Verb, Wish, clauses, setting, wishes
from agent.chat.request import Request, Unclear
from agent.core.actions import HomeAssistantCall
from agent.homeassistant.entities import Entity, House
from agent.homeassistant.services import concrete_service, service_for
from agent.homeassistant.units import convert
from agent.language.devices import quantity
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
_PERCENT_SERVICES = {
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
_PRONOUN = r"it|them|that|this|those|它们?|这个|那个"
_CONDITION = (
    r"\b(?:if|unless|except|but|when(?:ever)?|while|until|till|only|after|before|because|once|not|without|apart from"
    r"|other than|(?:as|so) long as)\b.*|(?:如果|要是|除非|除了|但是?|直到|只有|只要|别|不要).*"
)
_AND = r",? and |, ?|、|和|跟|以及|还有"


@dataclass(frozen=True)
class Command:
    action: HomeAssistantCall
    entities: list[Entity]
    is_sure: bool = True


def looks_like_command(words: str, house: House) -> bool:
    return any(_resolve(wish, house) or _is_about_device(wish, house) for wish in wishes(clauses(words)[0]))


def read_commands(request: Request, words: str, house: House, it: Entity | None = None) -> list[Command]:
    """One for each clause; none if the words are no device command. `it` is what a pronoun stands for."""
    commands = [_read_clause(request, clause, house, it) for clause in clauses(words)]
    if any(commands) and not all(commands):
        raise RefusalError(request.say("devices.one_thing"))
    return [command for clause in commands for command in clause]


def _read_clause(request: Request, words: str, house: House, it: Entity | None) -> list[Command]:
    readings = [
        replace(wish, target=it.id) if it and compiled(_PRONOUN).fullmatch(wish.target) else wish
        for wish in wishes(words)
    ]
    if any(compiled(_PRONOUN).fullmatch(wish.target) for wish in readings):
        return []
    resolved = [(wish, targets) for wish in readings if (targets := _resolve(wish, house))]
    for wish, targets in sorted(resolved, key=lambda pair: not all(found.is_sure for _, found in pair[1])):
        if wish.is_plain or all(found.is_sure for _, found in targets) or _is_about_device(wish, house):
            return list(_commands(request, wish, targets, house))
    if about := [wish for wish in readings if _is_about_device(wish, house)]:
        raise _refusal(request, min(about, key=lambda wish: wish.mode is not None), house)
    return []


def _is_about_device(wish: Wish, house: House) -> bool:
    if compiled(rf"{_TASK_WORDS}|^(?:{_PRONOUN})(?: on| off)?$").search(wish.target):
        return wish.verb in ("arm", "disarm")
    if wish.is_terse and not set(terms(wish.target)) <= known_terms("devices", "rooms", "quantifiers"):
        return False
    if not wish.target.isprintable() or compiled(r"[`/]").search(wish.target.replace("a/c", "")):
        return False
    if _aside(wish.target, house):
        return True
    noun = terms(compiled(_CONDITION).sub("", _target(wish)))[-1:]
    return (wish.is_plain and bool(house.exposed)) or not known_terms("devices").isdisjoint({*noun} - {"script"})


def _target(wish: Wish) -> str:
    words = wish.target
    if wish.level or wish.mode or wish.verb in ("set", "adjust"):
        for aspect, kind in _ASPECTS.items():
            words = compiled(aspect).sub(kind, words)
    said = set(terms(words)) - {"all"}
    if said <= known_terms("rooms") and wish.level and wish.level.is_degrees:
        return f"{words} any thermostat"
    return words


def _resolve(wish: Wish, house: House) -> list[tuple[str, Found]]:
    """What each part of the target means, or nothing if any part means nothing."""
    able = [entity for entity in house.exposed if _can(entity, wish)]
    whole = wish.target if find(wish.target, able).is_sure and find(wish.target, able).entities else _target(wish)
    for parts in ([whole], compiled(_AND).split(whole)):
        targets = [(part.strip() if parts[1:] else wish.target, find(part, able)) for part in parts]
        if all(found.entities for _, found in targets):
            return targets
    return []


def _can(entity: Entity, wish: Wish) -> bool:
    if wish.mode in ("away", "home", "night"):
        return entity.domain == "alarm_control_panel" and wish.verb in ("arm", "set") and not wish.level
    if wish.mode or wish.level or wish.verb in ("set", "adjust"):
        if wish.verb in ("off", "stop", "toggle", "lock", "unlock", "arm", "disarm", "dock"):
            return False
        if wish.mode or (wish.level and wish.level.is_degrees):
            return entity.domain == "climate"
        unit = wish.level.unit if wish.level else None
        return (entity.domain in _PERCENT_SERVICES and unit in (None, "%")) or (entity.domain == "climate" and not unit)
    return _service(entity, wish.verb) is not None


def _service(entity: Entity, verb: Verb) -> str | None:
    service = next(filter(None, (service_for(entity.domain, meaning) for meaning in _MEANINGS[verb])), None)
    return f"{entity.domain}.toggle" if service and verb == "toggle" else service


def _aside(target: str, house: House) -> str | None:
    """The words after a device's name that are no part of it: "to red" in "the desk lamp to red"."""
    for joint in compiled(r" (?=(?:to|for|at|by|with|from|so|and|on|every|during)\b)|,").finditer(target):
        found, rest = find(target[: joint.start()], house.exposed), target[joint.end() :]
        if found.entities and found.is_sure and not mentions_device(rest):
            return rest
    return None


def _refusal(request: Request, wish: Wish, house: House) -> RefusalError:
    if (condition := compiled(_CONDITION).search(wish.target)) or (aside := _aside(wish.target, house)):
        return RefusalError(request.say("devices.cannot_honour", words=condition[0] if condition else aside))
    found = find(wish.target, house.exposed)
    if found.is_sure and len(found.entities) == 1:
        return RefusalError(request.say("devices.cannot_do", device=found.entities[0].name))
    able = [entity for entity in house.exposed if _can(entity, wish)]
    return not_found(request, wish.target, able or house.exposed)


def _commands(request: Request, wish: Wish, targets: list[tuple[str, Found]], house: House) -> Iterator[Command]:
    chosen = [choose(request, words, found, allow_all=True) for words, found in targets]
    entities = list({entity.id: entity for part, _ in chosen for entity in part}.values())
    if wish.verb in ("set", "adjust") and not wish.level and not wish.mode:
        wish = _ask_setting(request, wish, entities[0])
    calls = [_call(request, wish, entity, house) for entity in entities]
    # A lamp and a plug can be switched by one task, which is all that a rule can start.
    for shared in ("homeassistant.turn_on", "homeassistant.turn_off"):
        same = (call == (concrete_service(shared, entity), {}) for call, entity in zip(calls, entities, strict=True))
        if len({service for service, _ in calls}) > 1 and all(same):
            calls = [(shared, {})] * len(calls)
    for index, (service, data) in enumerate(calls):
        if calls.index((service, data)) == index:
            group = [entity for call, entity in zip(calls, entities, strict=True) if call == (service, data)]
            ids = [entity.id for entity in group]
            action = HomeAssistantCall(service=service, entity=ids if ids[1:] else ids[0], data=data)
            yield Command(action, group, all(is_sure for _, is_sure in chosen))


def _ask_setting(request: Request, wish: Wish, entity: Entity) -> Wish:
    reply = request.answer("setting")
    match = reply.find(rf"^(?:(?:set it )?to |调?[到成])?{SETTING}[.!吧]?$") if reply else None
    level, mode = setting(match["level"], match["mode"]) if match else (None, None)
    wish = replace(wish, verb="set", level=level, mode=mode)
    if not (level or mode) or not _can(entity, wish):
        key = "devices.what_temperature" if entity.domain == "climate" else "devices.what_level"
        raise Unclear("setting", request.say(key, device=entity.name))
    return wish


def _call(request: Request, wish: Wish, entity: Entity, house: House) -> tuple[str, dict[str, JsonValue]]:
    if entity.domain == "alarm_control_panel" and wish.mode:
        return f"alarm_control_panel.alarm_arm_{wish.mode}", {}
    if entity.domain == "climate" and (wish.level or wish.mode):
        return _climate_call(request, wish, entity, house)
    if wish.level:
        service, field = _PERCENT_SERVICES[entity.domain]
        _check_range(request, entity, wish.level.value, (0, 100), "%")
        if entity.domain == "light" and entity.attributes.get("supported_color_modes") == ["onoff"]:
            raise RefusalError(request.say("devices.cannot_do", device=entity.name))
        return service, {field: round(wish.level.value)}
    plain_service = _service(entity, wish.verb)
    assert plain_service
    return plain_service, {}


def _climate_call(request: Request, wish: Wish, entity: Entity, house: House) -> tuple[str, dict[str, JsonValue]]:
    data: dict[str, JsonValue] = {}
    if wish.mode:
        modes = entity.attributes.get("hvac_modes") or [wish.mode]
        data["hvac_mode"] = "heat_cool" if wish.mode == "auto" and "auto" not in modes else wish.mode
        if data["hvac_mode"] not in modes:
            raise RefusalError(request.say("devices.no_mode", device=entity.name, modes=", ".join(modes)))
    if wish.level is None:
        return "climate.set_hvac_mode", data
    own = house.temperature_unit
    degrees = convert(wish.level.value, wish.level.unit_among(own, request.sentence.words), own)
    if degrees is None:
        raise RefusalError(request.say("devices.cannot_do", device=entity.name))
    if degrees != wish.level.value:
        step = entity.number("target_temp_step") or (1 if own == "°F" else 0.5)
        degrees = round(round(degrees / step) * step, 1)
    low, high = entity.number("min_temp"), entity.number("max_temp")
    if low is not None and high is not None:
        _check_range(request, entity, degrees, (low, high), own)
    data["temperature"] = int(degrees) if degrees == int(degrees) else degrees
    starts = wish.verb in ("on", "open", "start") and not wish.mode
    return "climate.turn_on" if starts else "climate.set_temperature", data


def _check_range(request: Request, entity: Entity, value: float, limits: tuple[float, float], unit: str) -> None:
    if not limits[0] <= value <= limits[1]:
        asked, low, high = (quantity(number, unit) for number in (value, *limits))
        raise RefusalError(request.say("devices.out_of_range", device=entity.name, asked=asked, low=low, high=high))
