"""Splits a correction into the words for its task and the words for the new value."""

from dataclasses import dataclass

from agent.chat import mood
from agent.chat.readers import backups
from agent.chat.request import Request
from agent.chat.timing import time_answer
from agent.language.sentence import Sentence
from agent.language.times.durations import DURATION
from agent.language.times.phrases import find_phrases

VERB = (
    r"^(?:(?:no|i(?:'d| would)? (?:want|need|like) to),? )*"
    r"(?:change|move|switch|reschedule|shift|update|edit|push(?: back)?|postpone|delay|bring|point|redirect|raise"
    r"|lower|increase|decrease|reduce|extend|shorten|make(?= (?:it|that|the|my)\b)"
    r"|set(?= (?:it|that|the|my)\b.* to\b))\b"
)
FROM_NOW_ON = (
    r"\b(?:from now on|going forward|from here on|in (?:the )?future|instead(?! of)|after all)\b"
    r"|(?<![\d钟时天周月年点])(?:以后|今后|往后)|从今以后|从现在(?:开始|起)"
)
_VERB_ZH = (
    "(?:[修更]?改|换|调整?|挪|移|变|切换|推迟|延[迟后期]|提前)(?:一下)?[到成为至在用]|改(?=[周每星礼明后早晚上下凌\\d])"
    "|调[高低大小][到至]?|(?:提高|降低|增加|减少|延长|缩短)[到至]?(?=[\\d一二两三四五六七八九十百]+[%天周]|百分之)"
)
_NEW_TASK = "remind me|wake me|提醒我|叫我|[ⓅⓇⓊⒸ].*[ⓅⓇⓊⒸ]"
# Each has a new time, and may have the old one and the task.
_TIME_SHAPES = [
    r"^(?P<task>.*?)(?:\bnot |不是)(?P<old>[^,]+?)(?:, ?(?:but |而?是)?| but |而?是)(?P<new>.+)$",
    r"^(?P<task>.*?)\b(?P<new>(?:at|on|every) .+?),? (?:instead of|rather than|not) (?P<old>.+)$",
    r"^(?P<task>.+?) (?:is now|(?:has|was|has been|got) (?:moved|changed) to) (?P<new>.+)$",
]
_ADDED_SHAPES = [
    r"^add (?P<new>.+?) to (?P<task>(?:the|my) .+|it)$",
    r"^(?P<task>(?:(?:run|do) (?:it|the .+?) )?)(?:and )?also (?P<new>.+)$",
    r"^(?P<task>(?:(?:run|do) (?:it|the .+?) )?)(?P<new>.+?) (?:too|as well)$",
    r"^给?(?P<task>.*?)(?:再?加上?|增加)一?个?(?P<new>.+)$",
    r"^(?P<task>)(?P<new>.+?)也(?:要|提醒我?|跑|备份)(?:一次)?$",
]
_KEEP_FOR = rf"^keep (?P<task>(?:the|my) .+?) (?P<new>(?:for )?(?:only )?{DURATION}|forever)$"


@dataclass(frozen=True)
class Correction:
    subject: Sentence
    new: Sentence
    is_explicit: bool = True
    """A verb says that this is a change."""
    adds: bool = False
    """The new time is to run beside the old."""
    is_guess: bool = False


def split(sentence: Sentence, request: Request) -> Correction | None:
    if verb := sentence.find(VERB):
        return _after_verb(sentence.slice(verb.end()))
    if correction := _of_times(sentence, request):
        return correction
    if (verb := sentence.find(_VERB_ZH)) and not sentence.slice(0, verb.start()).find(
        "^(?!把).*(?:提醒|叫)我(?!.*的(?:提醒|时间|闹钟)$)|如果|要是|就"
    ):
        subject = sentence.slice(0, verb.start())
        is_talk = not subject.find("[把将]") and mood.is_talk(subject.drop("我的|刚才"))
        return None if is_talk else Correction(subject.drop("从"), sentence.slice(verb.end()))
    if keep := sentence.find(_KEEP_FOR):
        return Correction(sentence.slice(*keep.span("task")), Sentence.of(f"keep them {keep['new']}"))
    nothing = sentence.slice(0, 0)
    if len(request.focus) == 1 and time_answer(sentence):
        is_marked = request.text.lower().startswith(("no", "actually", "sorry", "i mean", "不"))
        return Correction(nothing, sentence, is_explicit=False, is_guess=not is_marked)
    if (sentence.find(FROM_NOW_ON) or _is_lone_setting(sentence)) and len(sentence.values("ⓅⓇ")) < 3:
        return Correction(nothing, sentence.drop(FROM_NOW_ON), is_explicit=False)
    return None


def _after_verb(rest: Sentence) -> Correction:
    breaks = rest.find_all(r"\b(?:to|until|till|into|by)\b")
    opens_value = [
        mark
        for mark in breaks
        if (after := rest.slice(mark.end()).trim()).find(r"^(?:[ⓅⓇⓊⒸⓆ\d]|say|back|keep|run)")
        or any(phrase.start == 0 for phrase in find_phrases(after))
    ]
    if at := next(iter(opens_value or breaks[-1:]), None):
        return Correction(rest.slice(0, at.start()).drop(r"\bfrom\b"), rest.slice(at.end()))
    phrases, value = find_phrases(rest, expected=True), rest.find(r"[ⓅⓇⓊⒸⓆ\d]|\bkeep\b|$")
    start = phrases[-1].start if phrases else value.start() if value else 0
    return Correction(rest.slice(0, start), rest.slice(start))


def _of_times(sentence: Sentence, request: Request) -> Correction | None:
    if sentence.find(_NEW_TASK):
        return None
    for shape in (*_TIME_SHAPES, *_ADDED_SHAPES):
        if not (match := sentence.find(shape)):
            continue
        words = {name: sentence.slice(*match.span(name)) for name in match.groupdict()}
        task = words.pop("task")
        if all(map(time_answer, words.values())) and (task or request.focus):
            subject = Sentence.of(f"{task.text} {words['old'].text}") if "old" in words else task
            return Correction(subject, words["new"], adds=shape in _ADDED_SHAPES)
    return None


def _is_lone_setting(sentence: Sentence) -> bool:
    """As in "keep 60 days" and "also leave out *.tmp"."""
    has_setting = any(sentence.find(pattern) for pattern in (*backups.RETENTION, backups.FOREVER, backups.EXCLUSION))
    return (
        has_setting
        and not sentence.drop(backups.EXCLUSION).find("[ⓅⓇ]|^back ?up|备份.*到|remind|提醒")
        and not any(p.when.clocks for p in find_phrases(sentence))
    )
