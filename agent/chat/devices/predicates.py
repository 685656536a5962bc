"""The shape of a rule's condition: what is said of a subject, as in "stays above -10 for 15 minutes"."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from agent.chat.devices.amounts import AMOUNT, Amount, amount
from agent.homeassistant.entities import Entity
from agent.language.sentence import Sentence, compiled
from agent.language.times.durations import DURATION, seconds

_OPENER = (
    r"\b(?:if|when(?:ever)?|once|as soon as|(?:every|each|any|(?:the )?next) time|in case)\b ?"
    r"|如果|要是|假如|一旦|每当|下一?次|只要|若是?|当(?!前)"
)
_LINKS = (
    r"(?:\b(?:is|are|has|have|been|ever|still|left|stays?|remains?|go(?:es)?|gone|gets?|rises?|risen|climbs?|drops?"
    r"|dropped|falls?|fallen|dips?|sinks?|reads?|shows?|becomes?|turn(?:s|ed)?|switch(?:es|ed)|comes?|up|down|back"
    r"|draws?|uses?|shuts|powers)\b ?|'s |被|一直|已经|变得?|还|仍然?|保持|持续|连续|处于|在|一(?=[开关打超低高]|$))*"
)
_LASTING = (
    rf"(?:,? ?\bfor (?:more than |over |longer than |at least )?|,?(?:并且?|且)?(?:持续|连续|保持|超过|达到?|满|了)*)"
    rf"(?P<span>{DURATION})(?: or (?:more|longer)| straight|以上)?"
)
_HOT, _COLD = "(?:warmer|hotter) than", "(?:colder|cooler) than"
_ABOVE = rf"above|over|exceeds?|past|passes|(?:more|higher|greater) than|{_HOT}|>|超过了?|高于|大于|高过|超出"
_BELOW = rf"below|under|beneath|(?:less|lower) than|{_COLD}|<|低于|小于|少于|低过|不到|不足|跌破"
_AT_LEAST = (
    r"at least|at or above|>=|≥|reach(?:es)?|hits?|(?:rises|climbs|gets|goes up) to|达到|到达|升高?[到至]|不低于|到了?"
)
_AT_MOST = r"at most|at or below|<=|≤|(?:drops|falls|sinks|gets down|goes down) to|[下]?降低?[到至]|不高于|不超过"
_OR_MORE, _OR_LESS = (
    r" or (?:more|above|higher|over)(?! than| -?\d)|及?以上",
    r" or (?:less|below|lower|under)(?! than| -?\d)|及?以下",
)
_NOT_TIME = r"(?![\d:]| ?(?:[ap]m\b|min|hour|sec|分钟|小时|秒|点|个))"
_THRESHOLD = (
    rf"(?<![a-z])(?:(?:between )?(?P<low>{AMOUNT})(?: and |到|至|~|和)(?P<high>{AMOUNT})(?:之间)?"
    rf"|(?:(?P<at_least>{_AT_LEAST})|(?P<at_most>{_AT_MOST})|(?P<above>{_ABOVE})|(?P<below>{_BELOW}))? ?"
    rf"(?P<limit>{AMOUNT}|freezing){_NOT_TIME}(?:(?P<or_more>{_OR_MORE})|(?P<or_less>{_OR_LESS}))?)"
)
# What is said of the subject, and a word that it adds to the subject's name.
_STATES = [
    ("unavailable", "", "unavailable|offline|unreachable|离线|掉线|不可用"),
    ("off", "motion", r"(?:detects|sees) no (?:motion|movement)|(?:motion|movement) (?:stops|clears)|没有?人|无人"),
    (
        "on",
        "motion",
        r"(?:detects|senses|sees) (?:motion|movement)|(?:检测到|感应到)?有人(?:经过|移动)?|检测到(?:移动|人体?)",
    ),
    ("on", "moisture", r"detects (?:water|a leak)|wet|(?:检测到)?漏水"),
    ("on", "smoke", r"detects smoke|检测到烟雾"),
    ("sounds", "", r"goes off|triggered|triggers|detected|报警|被?触发"),
    ("unlocked", "", r"unlocked|unlocks|解锁|没有?上?锁"),
    ("locked", "", r"locked|locks|上锁|锁上"),
    ("open", "", r"open(?:s|ed)?|打开|开启|开着|没有?关|(?<![离])开(?![关始])"),
    ("closed", "", r"close[sd]|shut(?! off)|关闭|关上|关掉|关着|断电|关机|(?<![玄开])关"),
    ("done", "", r"finish(?:es|ed)|done|洗完|洗好|完成|结束"),
    ("on", "", r"on|starts?(?: running)?|running|启动|通电|开始(?:工作|运行)"),
    ("off", "", r"off|stop(?:s|ped)(?: running)?|停止|停"),
]
_ANY_DOMAIN = {"open": "on", "closed": "off", "done": "off", "sounds": "off", "on": "on", "off": "off"}
_BY_DOMAIN = {
    "binary_sensor": {**_ANY_DOMAIN, "sounds": "on", "unlocked": "on", "locked": "off"},
    "cover": {"open": "open", "closed": "closed"},
    "valve": {"open": "open", "closed": "closed", "on": "open", "off": "closed"},
    "lock": {"open": "unlocked", "closed": "locked", "locked": "locked", "unlocked": "unlocked"},
    "vacuum": {"on": "cleaning", "off": "docked", "done": "docked"},
    "alarm_control_panel": {"sounds": "triggered", "off": "disarmed"},
    **dict.fromkeys(("light", "switch", "fan", "input_boolean", "humidifier", "climate", "media_player"), _ANY_DOMAIN),
}
_INCLUSIVE = 0.01


@dataclass(frozen=True)
class Predicate:
    subject: str
    start: int
    end: int
    """The span of the whole condition in the sentence, with its "if"."""
    has_opener: bool
    above: Amount | None = None
    below: Amount | None = None
    sense: str | None = None
    hint: str = ""
    """The kind of sensor that the wording implies, as "warmer" does."""
    lasting: int | None = None
    """Seconds."""
    reaches: bool = False
    """Said with "reaches", which may be from either side."""

    @property
    def limit(self) -> Amount | None:
        return self.below or self.above


def state_for(sense: str, entity: Entity) -> str | None:
    """The state in which this entity is "open", "off" and so on. None if it can't be."""
    if sense in ("locked", "unlocked") and entity.domain == "binary_sensor" and entity.device_class != "lock":
        return None
    return sense if sense == "unavailable" else _BY_DOMAIN.get(entity.domain, {}).get(sense)


def has_opener(sentence: Sentence) -> re.Match[str] | None:
    return sentence.find(_OPENER)


def predicates(sentence: Sentence) -> Iterator[Predicate]:
    """Each way to read a condition, likeliest first. Which is right depends on what the house has."""
    opener = has_opener(sentence)
    start, begin = opener.span() if opener else (0, 0)
    words = sentence.words
    # A Chinese subject may come before its "if": 客厅温度要是超过28度.
    topic = words[:start] if opener and not opener[0].isascii() and not sentence.slice(0, start).find("[,¦]") else ""
    said = [
        *(_threshold(match) for match in compiled(_THRESHOLD).finditer(words, begin)),
        *(
            Predicate("", *match.span(), False, sense=sense, hint=hint)
            for sense, hint, pattern in _STATES
            for match in compiled(rf"(?<![a-z])(?:{pattern})(?![a-z])了?").finditer(words, begin)
        ),
    ]
    if there := compiled(r"there(?: is|'s| has been) (no )?(?:a |any )?(motion|movement|leak|smoke)\b").match(
        words, begin
    ):
        said.insert(0, Predicate("", begin, there.end(), False, sense="off" if there[1] else "on", hint=there[2]))
    for found in sorted(filter(None, said), key=lambda found: (found.limit is None, found.start, -found.end)):
        lead = compiled(rf"(.*?)(?:{_LASTING})? ?{_LINKS} ?").fullmatch(words, begin, found.start)
        tail = compiled(rf"( in(?:side)? (?:the |my |our )?\w+(?: room| bedroom)?)?(?:{_LASTING})?").match(
            words, found.end
        )
        assert lead and tail
        subject = compiled(rf"^it\b|{_LINKS} ?$").sub("", lead[1]) + (tail[1] or "")
        if not (lead["span"] and tail["span"]):
            span = lead["span"] or tail["span"]
            yield replace(
                found,
                subject=subject.strip(" ,") or topic,
                start=0 if topic and not subject.strip(" ,") else start,
                end=tail.end(),
                has_opener=bool(opener),
                lasting=seconds(span) if span else None,
            )


def _threshold(match: re.Match[str]) -> Predicate | None:
    found = Predicate("", *match.span(), False)
    if match["low"]:
        if not compiled("^between|之间$").search(match[0]):
            return None
        low, high = sorted((amount(match["low"]), amount(match["high"])), key=lambda limit: limit.value)
        unit = low.unit or high.unit
        return replace(found, above=Amount(low.value, unit), below=Amount(high.value, unit)) if low != high else None
    limit = Amount(0, "°C") if match["limit"] == "freezing" else amount(match["limit"])
    if compiled(f"{_HOT}|{_COLD}").match(match[0]):
        found = replace(found, hint="temperature")
    # A trigger's limits are strict, and a battery that reaches 100 % never goes above it.
    if match["above"] or match["or_more"] == "以上":
        return replace(found, above=limit)
    if match["below"] or match["or_less"] == "以下":
        return replace(found, below=limit)
    if match["or_less"] or match["at_most"]:
        return replace(found, below=replace(limit, value=round(limit.value + _INCLUSIVE, 6)))
    if match["or_more"] or match["at_least"]:
        reaches = not match["or_more"] and bool(compiled("reach|hit|gets|达|到").match(match[0]))
        return replace(found, above=replace(limit, value=round(limit.value - _INCLUSIVE, 6)), reaches=reaches)
    return None


def from_above(predicate: Predicate) -> Predicate:
    """The other reading of "reaches"."""
    assert predicate.above
    below = replace(predicate.above, value=round(predicate.above.value + 2 * _INCLUSIVE, 6))
    return replace(predicate, above=None, below=below)
