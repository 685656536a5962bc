"""The names of weekdays, months and units of time, as patterns over folded text."""

from typing import Literal

Unit = Literal["second", "minute", "hour", "day", "week", "month", "year"]

SECONDS: dict[Unit, int] = {
    "second": 1,
    "minute": 60,
    "hour": 3600,
    "day": 86400,
    "week": 7 * 86400,
    "month": 30 * 86400,
    "year": 365 * 86400,
}

WEEKDAY_EN = r"\b(?:(?:mon|tues|wednes|thurs|fri|satur|sun)day|mon|tues?|weds?|thu(?:rs?)?|fri|sat|sun)"
WEEK_ZH = "(?:周|星期|礼拜)"
WEEKDAY_ZH = "[一二三四五六日天1-7]"
MONTH_EN = (
    r"(?<![a-z])(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?"
    r"|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)(?![a-z])"
)
UNIT_EN = (
    r"(?:sec(?:ond)?s?|min(?:ute)?s?|h(?:ou)?rs?|days?|nights?|w(?:ee)?ks?|months?|y(?:ea)?rs?|(?<=\d)[smhdw])(?![a-z])"
)
UNIT_ZH = "(?:秒钟?|分[钟种]?|小时|钟头|天|日|周|星期|礼拜|月|年)"

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_UNIT_STARTS: dict[Unit, tuple[str, ...]] = {
    "month": ("mo", "月"),
    "second": ("s", "秒"),
    "minute": ("m", "分"),
    "hour": ("h", "小时", "钟头"),
    "day": ("d", "night", "天", "日"),
    "week": ("w", "周", "星期", "礼拜"),
    "year": ("y", "年"),
}


def weekday(word: str) -> int:
    """Monday is 0."""
    if word.isdigit():
        return int(word) - 1
    return _WEEKDAYS.index(word[:3]) if word.isascii() else min("一二三四五六日天".index(word), 6)


def month(word: str) -> int:
    return _MONTHS.index(word[:3]) + 1


def unit(word: str) -> Unit:
    return next(name for name, starts in _UNIT_STARTS.items() if word.startswith(starts))
