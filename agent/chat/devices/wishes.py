"""The shape of a device command: a verb, the words for its target, and perhaps a setting. It knows no entities."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from agent.chat.devices.amounts import AMOUNT, AMOUNT_WITH_UNIT, Amount, amount
from agent.language.sentence import compiled

Verb = Literal[
    "on", "off", "open", "close", "start", "stop", "toggle", "set", "adjust", "lock", "unlock", "arm", "disarm", "dock"
]  # fmt: skip

_TURN = "turn|switch|put|power|flip|flick|shut"
_HAVE = "schedule|have|get|set|i(?: want| need|'d like| would like)"
# For each verb: what stands before its target, and what stands after it. A Chinese verb may stand in either place.
_ENGLISH: list[tuple[Verb, str, str]] = [
    ("on", rf"(?:{_TURN})(?: back)? on|power up|fire up", ""),
    ("off", rf"(?:{_TURN}|cut)(?: back)? off|(?:turn|put) out|(?:shut|power) down", ""),
    ("on", _TURN, "(?:back )?on"),
    ("off", f"{_TURN}|cut", "(?:back )?(?:off|out)"),
    ("off", "shut|power", "down"),
    ("adjust", "dim|brighten|increase|decrease|reduce|turn (?:up|down)|(?:speed|warm|heat) up|(?:slow|cool) down", ""),
    ("adjust", "turn|put|make", "(?:a (?:little )?(?:bit |little ))?(?:up|down|brighter|dimmer|warmer|cooler|colder)"),
    ("open", "open(?: up)?|raise|(?:roll|pull) up", ""),
    ("open", "roll|pull", "up"),
    ("close", "close|shut|lower|draw|(?:roll|pull) down", ""),
    ("close", "roll|pull", "down"),
    ("start", "start(?: up)?|activate|enable|run|launch|trigger|execute|initiate|press|switch to|set the scene to", ""),
    ("off", "deactivate|disable|kill", ""),
    ("stop", "stop|halt", ""),
    ("toggle", "toggle", ""),
    ("lock", "lock(?: up)?", ""),
    ("unlock", "unlock", ""),
    ("arm", "arm", ""),
    ("disarm", "disarm", ""),
    ("dock", "dock", ""),
    ("dock", "send|return", "home|back|(?:back )?to (?:its |the )?(?:dock|base)"),
    ("set", "set|change|adjust|turn|switch|put|make|bring|move|bump|drop", ""),
    ("on", "keep|make sure(?: that)?", "(?:is |are )?on"),
    ("off", "make sure(?: that)?", "(?:is|are) off"),
    ("close", "make sure(?: that)?", "(?:is|are) (?:closed|shut)"),
    ("lock", "make sure(?: that)?", "(?:is|are) locked"),
    ("on", _HAVE, r"(?:to )?(?:(?:be )?(?:turn|switch)(?:ed)? |come |go )?on"),
    ("off", _HAVE, r"(?:to )?(?:(?:be )?(?:turn|switch)(?:ed)? |shut |go )?off"),
    ("open", _HAVE, "(?:to )?open(?:ed)?"),
    ("close", _HAVE, "(?:to )?closed?"),
    ("set", _HAVE, "set"),
]
_CHINESE: list[tuple[Verb, str]] = [
    ("adjust", "(?:调|开|关)(?:亮|暗|高|低|大|小)(?:一?点儿?|一?些)?|升高|降低|提高"),
    ("unlock", "解锁|解开|开锁"),
    ("lock", "锁[上好住]|上锁|锁"),
    ("open", "打开|开启|拉开|开开|点亮|升起来?|开"),
    ("close", "关闭|关掉|关上|拉上|合上|熄灭|熄掉|放下来?|降下来?|关|熄"),
    ("start", "启动|运行|执行|激活|启用|触发|切换到|开始(?:清扫|打扫|扫地|工作)?"),
    ("stop", "停止|停掉|停下"),
    ("arm", "布防"),
    ("disarm", "撤防"),
    ("dock", "回充|回去充电"),
    ("set", "设置|设定|调节|调整|调|设"),
]
_PLAIN_VERBS = (
    rf"^(?:{_TURN}) .*\b(?:on|off)\b|^light up|^(?:un)?lock |^(?:打开|开启|关闭|关掉|锁上)|(?:打开|关闭|关掉)$"
)

_LEVELS = {
    100: "full(?: bright| blast)?|max(?:imum)?|high(?:est)?|最亮|最大|最高|高[速档]",
    50: "half(?: ?way)?|medium|一半|中[速档]",
    25: "low|低[速档]",
}
_MODES = {
    "cool": "cool(?:ing)?|制冷|冷风",
    "heat": "heat(?:ing)?|制热|暖风",
    "dry": "dry|除湿",
    "fan_only": "fan(?: only)?|送风",
    "auto": "auto(?:matic)?|自动",
    "off": "off",
    "away": "away|离家",
    "home": "home|stay|在家",
    "night": "night|夜间",
}
_MODE = f"(?:{'|'.join(_MODES.values())})"
_LEVEL = f"(?:{'|'.join(_LEVELS.values())}|{AMOUNT})"
SETTING = (
    rf"(?:(?P<mode>{_MODE})(?: mode|模式)?(?: (?:at|to) |,? ?)?)?"
    r"(?:(?P<level>" + _LEVEL + r")(?: (?:brightness|speed|power|open)|的?亮度)?)?"
)
_SET_IT = r"(?:,? and (?:set|turn|put|dim) (?:it|them))?"
_SET_CHINESE = r"(?:调[整节高低亮暗大小]?|设[置定]?|改|切换|升高?|降低?|拉)[到为成至在]|调|设[置定]?"
_SET_TO = rf"(?P<head>.+?){_SET_IT} (?:(?:up |down )?to|at|on|in|with|for) {SETTING}"
_SET_TO_CHINESE = (
    rf"(?P<head>.+?)(?:,?(?:并且?|然后|再)?(?:把?温度)?(?<!空)(?:{_SET_CHINESE})"
    rf"|(?<=[开关])[到至成]|[到为成至](?=[\d二三十百制])){SETTING}"
)
_BARE_SETTING = rf"(?P<head>.+?)(?: |,|(?<=[^\x00-\x7f])){SETTING}"
_FILLER = (
    r"^i(?: want| need|'d like| would like) to "
    r"|\b(?:please|for me|right now|right away|now|again|automatically|just|also|thanks|thank you)\b"
    r"|^(?:only |先)|(?<=[开关])下(?=..)"
    r"|请|帮我|帮忙|给我|麻烦|一下|现在|马上|立刻|立即|自动(?!模式|$)|谢谢|[吧啊呀哦了]$"
)
_JOINT = r",? (?:and then|and|then) |, ?|然后|并且|同时|再"


@dataclass(frozen=True)
class Wish:
    verb: Verb
    target: str
    level: Amount | None = None
    mode: str | None = None
    is_plain: bool = False
    """The verb is hardly said of anything but devices, as "switch off" is and "start" is not."""
    is_terse: bool = False
    """It has no verb, as in "lights off", and so may be the end of any remark."""
    may_be_news: bool = False
    """窗户开了 is "open the window", or "the window has opened"."""


def tidy(words: str) -> str:
    return " ".join(compiled(_FILLER).sub(" ", words.strip(" ,.!?;")).split()).strip(" ,.!?;")


def clauses(words: str) -> list[str]:
    """One for "turn off the lamp and the fan"; two for "turn off the lamp and close the blinds"."""
    found: list[str] = []
    start = 0
    for joint in compiled(_JOINT).finditer(words):
        before, after = words[start : joint.start()], words[joint.end() :]
        if (
            _is_command(before)
            and _is_command(after)
            and not compiled(rf"^\w+ (?:it|them)\b|^(?:把?温度)?(?:{_SET_CHINESE})[\d二十]").search(after)
        ):
            found.append(before)
            start = joint.end()
    return [*found, words[start:]]


def _is_command(words: str) -> bool:
    return any(not wish.is_terse for wish in wishes(words))


def wishes(words: str) -> Iterator[Wish]:
    """Each way to read the words, likeliest first. Which is right depends on what the house has."""
    may_be_news = bool(compiled(r"^[^把将给帮都]*(?:开|关|关掉|关闭|锁|锁上|启动)了[.!]*$").search(words))
    words = compiled(r"(?<=[^\x00-\x7f]) | (?=[^\x00-\x7f°−])").sub("", tidy(words))
    words = compiled(rf"^make it ({AMOUNT}) in (.+)").sub(r"set \2 to \1", words)
    words = compiled(r"^(?:cool|heat|warm) (.+?)(?: down| up)? to (?=\d)").sub(r"set \1 temperature to ", words)
    words = compiled(r"^(lights?) (on|off|out) (in .+)").sub(r"\1 \3 \2", words)
    is_plain = bool(compiled(_PLAIN_VERBS).search(words))
    for wish in _with_setting(words):
        yield replace(wish, is_plain=is_plain)
    stepless = compiled(rf"(?: by |(?<=[高低亮暗大小])){AMOUNT}$| ?{AMOUNT_WITH_UNIT}$").sub("", words)
    for wish in list(_verbs(stepless)) or _terse(words):
        yield replace(
            wish, verb=wish.verb if stepless == words else "adjust", is_plain=is_plain, may_be_news=may_be_news
        )


def _with_setting(words: str) -> Iterator[Wish]:
    for pattern in (_SET_TO, _SET_TO_CHINESE, _BARE_SETTING):
        match = compiled(pattern).fullmatch(words)
        if not match or not (match["mode"] or match["level"]):
            continue
        level, mode = setting(match["level"], match["mode"])
        heads = list(_verbs(match["head"]))
        if pattern == _SET_TO_CHINESE:
            heads.append(Wish("set", compiled("^[把将]").sub("", match["head"])))
        elif not heads and level and (level.unit or " to " in words):
            heads.append(Wish("set", match["head"], is_terse=True))
        # With no word to introduce it, a number is part of a name, and after "turn up" it is a step.
        is_step = any(wish.verb in ("adjust", "close") for wish in heads) or words.startswith(("raise", "升"))
        if pattern != _BARE_SETTING or ((mode not in (None, "off") or (level and level.unit)) and not is_step):
            yield from (replace(wish, level=level, mode=mode) for wish in heads)


def setting(level: str | None, mode: str | None) -> tuple[Amount | None, str | None]:
    """The values of the two groups of `SETTING`."""
    named = next((Amount(value, "%") for value, word in _LEVELS.items() if compiled(word).fullmatch(level or "")), None)
    known_mode = next((name for name, word in _MODES.items() if compiled(word).fullmatch(mode or "")), None)
    return named or (amount(level) if level else None), known_mode


def _terse(words: str) -> list[Wish]:
    match = compiled(r"(.+) (?:(on)|off|out)").fullmatch(words)
    return [Wish("on" if match[2] else "off", match[1], is_terse=True)] if match else []


def _verbs(words: str) -> Iterator[Wish]:
    if floors := compiled(r"(?:vacuum|hoover)(?: the (?:house|flat|floors?)|( the .+))?|扫地").fullmatch(words):
        yield Wish("start", f"{floors[1] or ''} vacuum".strip())
    if words.startswith("light up "):
        yield Wish("on", f"{words.removeprefix('light up ')} lights")
    for verb, before, after in _ENGLISH:
        pattern = rf"(?:{before}) ?\b(.+?)" + (rf" ?\b(?:{after})" if after else "")
        if match := compiled(pattern).fullmatch(words):
            yield Wish(verb, match[1].strip())
    for verb, word in _CHINESE:
        for pattern in (
            rf"(?:{word})(.+)",
            rf"[把将让]?(.+?)给?(?<![玄开空门])(?:{word})",
            rf"[把将](.+?)给?(?:{word})",
        ):
            if match := compiled(pattern).fullmatch(words):
                yield Wish(verb, match[1])
                break
