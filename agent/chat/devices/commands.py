"""Turns a command's words into service calls on the devices that they name."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from pydantic import JsonValue

from agent.chat.devices.choosing import RefusalError, choose
from agent.chat.devices.names import Found, terms
from agent.chat.devices.targets import (
    PERCENT_SERVICES,
    can,
    is_about_device,
    plain_service,
    readings_of,
    refusal,
    resolve,
)
from agent.chat.devices.wishes import SETTING, Wish, clauses, setting
from agent.chat.request import Request, Unclear
from agent.core.actions import HomeAssistantCall
from agent.core.triggers import State
from agent.homeassistant.entities import Entity, House
from agent.homeassistant.services import concrete_service
from agent.homeassistant.units import convert, is_temperature
from agent.language.devices import quantity

_STARTS = ("on", "open", "start")


@dataclass(frozen=True)
class Command:
    action: HomeAssistantCall
    entities: list[Entity]
    is_sure: bool = True


def read_commands(request: Request, words: str, house: House, it: str | None = None) -> list[Command]:
    """One for each clause; none if the words are no device command. `it` is what a pronoun stands for."""
    commands = [_read_clause(request, clause, house, it) for clause in clauses(words)]
    if any(commands) and not all(commands):
        raise RefusalError(request.say("devices.one_thing"))
    return [command for clause in commands for command in clause]


def _read_clause(request: Request, words: str, house: House, it: str | None) -> list[Command]:
    readings = readings_of(words, it)
    resolved = [(wish, targets) for wish in readings if (targets := resolve(wish, house))]
    for wish, targets in sorted(resolved, key=lambda pair: not all(found.is_sure for _, found in pair[1])):
        if all(found.is_sure for _, found in targets) or is_about_device(wish, house):
            return list(_commands(request, wish, targets, house))
    if about := [wish for wish in readings if is_about_device(wish, house)]:
        raise refusal(request, min(about, key=lambda wish: wish.mode is not None), house)
    return []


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
            yield Command(action, group, all(is_sure for _, is_sure in chosen) and not wish.may_be_news)


def _ask_setting(request: Request, wish: Wish, entity: Entity) -> Wish:
    reply = request.answer("setting")
    match = reply.find(rf"^(?:(?:set it )?to |调?[到成])?{SETTING}[.!吧]?$") if reply else None
    level, mode = setting(match["level"], match["mode"]) if match else (None, None)
    wish = replace(wish, verb="set", level=level, mode=mode)
    if not (level or mode) or not can(entity, wish):
        key = "devices.what_temperature" if entity.domain == "climate" else "devices.what_level"
        raise Unclear("setting", request.say(key, device=entity.name))
    return wish


def _call(request: Request, wish: Wish, entity: Entity, house: House) -> tuple[str, dict[str, JsonValue]]:
    if entity.domain == "alarm_control_panel" and wish.mode:
        return f"alarm_control_panel.alarm_arm_{wish.mode}", {}
    if entity.domain == "climate" and not wish.mode and wish.verb in _STARTS:
        wish = replace(wish, mode=_starting_mode(request, wish, entity))
    if entity.domain == "climate" and (wish.level or wish.mode):
        return _climate_call(request, wish, entity, house)
    if wish.level:
        service, field = PERCENT_SERVICES[entity.domain]
        _check_range(request, entity, wish.level.value, (0, 100), "%")
        if entity.domain == "light" and entity.attributes.get("supported_color_modes") == ["onoff"]:
            raise RefusalError(request.say("devices.cannot_do", device=entity.name))
        return service, {field: round(wish.level.value)}
    service_name = plain_service(entity, wish.verb)
    assert service_name
    return service_name, {}


def _starting_mode(request: Request, wish: Wish, entity: Entity) -> str | None:
    """Left to itself, Home Assistant may start a unit that can do both on heat, in a room that is too hot."""
    if not {"heat", "cool"} <= set(entity.attributes.get("hvac_modes") or ()):
        return None
    said, trigger = terms(wish.target), request.trigger
    if "heater" in said:
        return "heat"
    if isinstance(trigger, State) and is_temperature(trigger.unit) and None in (trigger.above, trigger.below):
        return "heat" if trigger.above is None else "cool"
    return "cool" if "ac" in said and "空调" not in wish.target else None  # a 空调 heats in winter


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
    starts = wish.verb in _STARTS and not wish.mode
    return "climate.turn_on" if starts else "climate.set_temperature", data


def _check_range(request: Request, entity: Entity, value: float, limits: tuple[float, float], unit: str) -> None:
    if not limits[0] <= value <= limits[1]:
        asked, low, high = (quantity(number, unit) for number in (value, *limits))
        raise RefusalError(request.say("devices.out_of_range", device=entity.name, asked=asked, low=low, high=high))
