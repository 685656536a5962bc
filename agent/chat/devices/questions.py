"""Answers about devices: readings, states, and how often one was switched."""

from agent.actions.home_assistant import describe_state
from agent.chat.devices.choosing import not_found
from agent.chat.devices.names import Found, find, known_terms, terms
from agent.chat.devices.wishes import tidy
from agent.chat.request import Request
from agent.homeassistant.entities import Entity, House
from agent.homeassistant.services import OFF_STATES
from agent.language.describe import describe_moment, listed
from agent.language.devices import quantity, sentences, state_word
from agent.language.periods import split_period
from agent.language.sentence import compiled, fold
from agent.store.rules import Switchings

_MOST_READINGS = 8
_NOW = r"\b(?:currently|at the moment|still)\b|目前|还"
_STATE = r"(?:turned |switched |left )?(?:on|off|open|closed|shut|locked|unlocked|running|armed|available)"
_STATE_CHINESE = r"(?:打开|开启|关闭|开|关|上?锁|运行)[着了好上]*的?"
_ASK = r"(?:(?:tell|show) me |do you know |check |查[看询]?|看看?|告诉我|问)?"
# Each shape of question, and the kind of sensor that it implies.
_QUESTIONS = [
    (r"how (?:hot|warm|cold|cool) is (?:it\b)?(.*)", "temperature"),
    (r"how many degrees is (?:it\b)?(.*)", "temperature"),
    (r"how (?:humid|damp|dry) is (?:it\b)?(.*)", "humidity"),
    (r"what (temperature|humidity) is (?:it\b)?(.*)", ""),
    (r"how much (power|battery) (?:is|does) (.+?)(?: using| drawing| have(?: left)?)?", ""),
    (r"what(?:'s| is|s| temperature is) (.+) set (?:to|at|on)", ""),
    (rf"(?:is|are) (.+?) {_STATE}(?: or {_STATE})?(\b(?: in .+)?)", ""),
    (rf"(?:did|have) (?:i|we) (?:leave|left) (.+?) {_STATE}", ""),
    (rf"(?:if|whether) (.+?) (?:is|are) {_STATE}", ""),
    (r"(?:what(?:'s| is|s| are) |how(?:'s| is) )?(?:the )?(?:state|status|value|reading) of (.+)", ""),
    (r"what does (.+) (?:say|read|show)", ""),
    (r"(?:what(?:'s| is|s| are) |how(?:'s| is) )?((?:the|my|our) .+?|\w+ .+?)(?: reading| status| state| like)?", ""),
    (r"(.+?)设[定置]?(?:的温度|温度|的)?[是为在成]?了?(?:多少|几)度?", ""),
    (r"(.*?)(?:是|有)?(?:多少|几)度", "temperature"),
    (r"(.+?)(?:热不热|冷不冷|[热冷]吗)", "temperature"),
    (rf"(.+?)(?:是不是|是否|有没有|是)?{_STATE_CHINESE}(?:是{_STATE_CHINESE}|没{_STATE_CHINESE}|吗|么|没有?)?", ""),
    (r"(.+?)(?:的?状态)?(?:是|有|剩)?(?:多少|多高|怎么?样|如何|什么状态|什么)?呢?", ""),
]
_WHICH = (
    rf"(?:which|what|how many|are (?:there )?any(?: of)?|is any) (?P<kind>.+?) (?:are |is )?(?P<state>{_STATE})"
    rf"|有?(?:哪些|哪个|几个|几盏|多少)(?P<kind_zh>.+?)是?(?P<state_zh>没?{_STATE_CHINESE})"
)
_SWITCHED = r"(?:been |get |got )?(?:(?:come|came|turn(?:ed)?|switch(?:ed)?|go|gone|went|kick(?:ed)?) )?"
# In "come on today", the period takes the "on" for its own.
_ON, _OFF = r"come|came|turn(?:ed)?|switch(?:ed)?|on|in|run|ran|start(?:ed)?|open(?:ed)?", r"off|stop(?:ped)?|closed?"
_HISTORY = [
    rf"(?:how (?:often|many times)|when) (?:did|has|have|was|were) (?:you|hearth) (?:last )?{_SWITCHED}"
    rf"(?:{_ON}|(?P<off>{_OFF})) (?P<device>.+)",
    rf"(?:how (?:often|many times)|when) (?:did|has|have|was|were) (?:(?:you|hearth) {_SWITCHED})?(?P<device>.+?) "
    rf"(?:last )?{_SWITCHED}(?:{_ON}|(?P<off>{_OFF}))(?: last| so far)?",
    rf"(?:did|has) (?P<device>.+?) {_SWITCHED}(?:{_ON}|(?P<off>{_OFF}))",
    r"(?P<device>.+?)(?:一共|总共)?被?(?:打?开启?|启动|运行|(?P<off>关[闭掉]?))[了过]*(?:几|多少)[次回]",
    r"(?:一共|总共)?(?:打?开启?|启动|(?P<off>关[闭掉]?))[了过]*(?:几|多少)[次回](?P<device>.+)",
    r"(?:上一?次)?(?P<device>.+?)(?:上一?次)?是?(?:什么时候|几点)(?:打?开|启动|(?P<off>关[闭掉]?))的",
]


def gauge_attribute(entity: Entity, words: str) -> str | None:
    if entity.domain != "climate":
        return None
    return "current_humidity" if "humidity" in terms(words) else "current_temperature"


def find_gauges(words: str, house: House) -> Found:
    """Sensors, or failing those, thermostats that measure the room themselves."""
    sensors = [entity for entity in house.exposed if entity.domain in ("sensor", "number", "input_number")]
    measure = next((term for term in terms(words) if term in ("temperature", "humidity")), None)
    place = " ".join(term for term in terms(words) if term not in (measure, "room"))
    if measure and not place:  # "the temperature" is that of a room, not that of the freezer
        elsewhere = (known_terms("devices") - {"sensor", "thermostat", "ac"}) | {"outdoor"}
        words, sensors = measure, [entity for entity in sensors if elsewhere.isdisjoint(terms(entity.name))]
    found = find(words, sensors)
    if found.entities or measure is None:
        return found
    thermostats = [entity for entity in house.exposed if f"current_{measure}" in entity.attributes]
    return find(f"{place} any thermostat", (entity for entity in thermostats if entity.domain == "climate"))


def answer_now(request: Request, house: House) -> str | None:
    words = fold(compiled(_NOW).sub("", tidy(request.sentence.words)))
    if (which := compiled(_WHICH).fullmatch(words)) and (text := _which(request, which.groupdict(), house)):
        return text
    if compiled(r"^what(?:'s| is) an? |是什么$|^什么是").search(words):
        return None
    unknown = None
    for pattern, kind in _QUESTIONS:
        if match := compiled(_ASK + pattern).fullmatch(words):
            subject = " ".join([*match.groups(), kind]).strip()
            gauges, devices = find_gauges(subject, house), find(subject, house.exposed)
            found = gauges if gauges.entities and gauges.is_sure else devices
            if found.entities and (found.is_sure or _is_device(subject)):
                return _readings(request, found, house, subject if found is gauges else None)
            unknown = unknown or (subject if _is_device(subject) else None)
    if unknown:
        raise not_found(request, unknown, house.exposed)
    return None


def _is_device(subject: str) -> bool:
    """Made only of a home's words, unlike "the temperature in Denver" and "the speed of light"."""
    said, things = set(terms(subject)), known_terms("devices", "quantities") - {"script"}
    is_weather = said <= {"temperature", "humidity", "outdoor"}
    return bool(said & things) and said <= things | known_terms("rooms", "other") | {"desk"} and not is_weather


def _readings(request: Request, found: Found, house: House, gauge: str | None) -> str:
    entities = sorted(found.entities, key=lambda entity: entity.name)
    lines = [_reading(request, entity, house, gauge) for entity in entities[:_MOST_READINGS]]
    if more := len(entities[_MOST_READINGS:]):
        lines.append(request.say("devices.more", count=more))
    return sentences(lines, request.language)


def _reading(request: Request, entity: Entity, house: House, gauge: str | None) -> str:
    attribute = gauge and gauge_attribute(entity, gauge)
    if attribute and (number := entity.number(attribute)) is not None:
        return request.say(
            "devices.measures", device=entity.name, reading=quantity(number, house.unit(entity, attribute))
        )
    levels = ("temperature",) if entity.domain == "climate" else ("brightness", "percentage", "current_position")
    is_off = entity.state in OFF_STATES and entity.domain != "climate"
    return describe_state(entity, house, request.language, () if is_off else levels)


def _which(request: Request, said: dict[str, str | None], house: House) -> str | None:
    kind, state = said["kind"] or said["kind_zh"], said["state"] or said["state_zh"] or ""
    entities = find(f"all {kind}", house.exposed)
    if not entities.entities or not entities.is_sure:
        return None
    wants_off = bool(compiled(r"off|closed|shut|\blocked|关|锁").search(state)) != state.startswith("没")
    fitting = [
        entity
        for entity in entities.entities
        if entity.value() and (entity.state in (*OFF_STATES, "locked")) == wants_off
    ]
    silent = [entity for entity in entities.entities if not entity.value()]
    lines = [] if fitting else [request.say("devices.none_of_them")]
    by_state: dict[str, list[str]] = {}
    for entity in fitting + silent:
        by_state.setdefault(state_word(entity.state, request.language, entity.sensed_class), []).append(entity.name)
    for word, names in by_state.items():
        lines.append(
            request.say("devices.these_are", names=listed(names, request.language), state=word, count=len(names))
        )
    return sentences(lines, request.language)


def answer_history(request: Request, house: House, switchings: Switchings) -> str | None:
    period, rest = split_period(request.sentence, request.now) or (None, request.sentence)
    words = tidy(compiled(r"(?:\b(?:in|during|over) )?¦").sub(" ", rest.words))
    for pattern in _HISTORY:
        match = compiled(pattern).fullmatch(compiled(r" (?=[^\x00-\x7f])").sub("", words))
        found = find(match["device"], (e for e in house.exposed if "sensor" not in e.domain)) if match else Found()
        if match and found.entities and found.is_sure:
            direction = "off" if match["off"] else "on"
            lines = []
            for entity in found.entities[:_MOST_READINGS]:
                times = switchings.times(entity.id, direction == "on", period)
                last = times and describe_moment(times[-1], request.zone, request.language)
                key = f"devices.switched_{direction}" if times else f"devices.never_{direction}"
                lines.append(request.say(key, device=entity.name, count=len(times), last=last))
            if period:
                since = describe_moment(period[0], request.zone, request.language)
                lines.append(request.say("devices.counted_from", since=since))
            return sentences([*lines, request.say("devices.only_mine")], request.language)
    return None
