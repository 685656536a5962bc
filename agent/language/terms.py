"""How much of a description, such as "the photo backup", is found in a text."""

import re

from agent.language.sentence import HAN, fold

_IDLE_ENGLISH = (
    "a an the my our your this that these those one ones it its of for to in on at about with from and me i you we "
    "is are was were be s please which set have has had do does did called named"
)
_IDLE = frozenset(_IDLE_ENGLISH.split())
_IDLE_CHINESE = re.compile("[那这]一?[个条项些]|我们?|你|关于|有关|一下|[的了吧啊呀呢吗把给去要在是]")
# Folders have English names more often than their owners speak English.
_SAME = {
    "photo": "照片|相片|相册|图片|picture|pic",
    "doc": "文档|文件|document",
    "video": "视频|电影|movie",
    "music": "音乐",
    "mail": "邮件|email",
    "database": "数据库|db",
    "config": "配置|configuration",
}


def terms(text: str) -> list[str]:
    """English stems and runs of Chinese, without the words that describe nothing."""
    words = re.findall(rf"[{HAN}]+|[^\W_{HAN}]+", _IDLE_CHINESE.sub(" ", _unified(text)))
    return [_stem(word) for word in words if word not in _IDLE]


def coverage(description: str, text: str) -> float:
    """From 0 to 1. A description with no terms covers nothing."""
    wanted, known = terms(description), terms(text)
    stems, run_on = set(known), "".join(known)
    shares = [_share(term, run_on) if re.match(f"[{HAN}]", term) else float(term in stems) for term in wanted]
    return sum(shares) / len(shares) if shares else 0


def _unified(text: str) -> str:
    text = fold(text)
    for word, others in _SAME.items():
        text = re.sub(rf"(?<![a-z])(?:{others})s?(?![a-z])", f" {word} ", text)
    return text


def _stem(word: str) -> str:
    return re.sub(r"(?<=[a-z]{3})(?:ing|ies|es|ed|e|y|(?<!s)s)$", "", word)


def _share(run: str, text: str) -> float:
    """Chinese has no spaces, so a character counts as found when it is found with a neighbour."""
    if len(run) == 1:
        return float(run in text)
    found = {at + offset for at in range(len(run) - 1) if run[at : at + 2] in text for offset in (0, 1)}
    return len(found) / len(run)
