"""Reminders, alarms, timers and appointments."""

import re
from dataclasses import dataclass, replace
from typing import Literal

from agent.chat import mood
from agent.chat.knowledge import Knowledge
from agent.chat.readers.finishing import routed, without_delivery
from agent.chat.readers.reminder_times import end_of_story, schedule_phrases, start_of_text, unscheduled
from agent.chat.request import Request, Unclear
from agent.chat.steps import Save
from agent.chat.timing import Timing, ask_to_leave_out, check_nothing_left, timing_from
from agent.core.actions import Notify
from agent.language.sentence import Sentence
from agent.language.times.durations import DURATION, seconds
from agent.language.times.phrases import Phrase, clauses, without_phrases
from agent.language.times.when import When

Kind = Literal["remind", "wake", "set", "name", "contact", "hint", "appointment"]

_MAKE = (
    r"\b(?:set(?: up)?|setup|make|create|add|put(?: in| on)?|place|fix|start|schedule|ring|sound|turn on"
    r"|(?:give|get|send) me"
    r"|(?:i(?:'d| would)? )?(?:need|want|like))\b"
)
_MAKE_ZH = (
    "(?:给我|帮我|我?需要|我想?要)?(?:设[置定]?|定|订|创建|新?建立?|添加|增加|加|来|上|开[始启]?|弄|调|启动)|给我"
    "|我?需要|我想?要"
)
_ALARM = r"(?:alarms?(?: clock)?|alam|wake[ -]?up(?: call| alarm)?)"
_NOUN = rf"(?:(?:reminder )?{_ALARM}|reminders?(?: alert)?|alert|timer|countdown|notification|nudge)\b"
_NOUN_ZH = "(?:(?:提醒)?闹[钟铃]|[计定]时器|倒计时|(?:定时)?提醒(?!一?下?[我他她你])(?:事项)?)"
_EVENT = (
    r"(?:appointment|meeting|meet|event|birthday|party|(?<!make )(?:lunch|dinner)|call|interview|class|flight|visit"
    r"|deadline|exam|holiday)"
)
_REMIND = (
    r"\b(?:remind (?:me|us)|(?:don'?t|do not) let me forget"
    r"|(?:make sure|ensure) (?:that )?i(?: don'?t forget| remember)?|help me remember"
    r"|(?:i(?:'d| would)? (?:like|want|need) to )?be reminded|i (?:don't want to|mustn't) forget|note to self)\b"
    r"|提醒(?:一下)?我们?(?:一[下声]|[一1]次$)?|(?:别|不要)让我忘[了记]?"
)
_CUES: list[tuple[Kind, str]] = [
    ("remind", _REMIND),
    (
        "wake",
        r"\b(?:wake|get) (?:me|us) up\b|\bwake (?:me|us)\b|\balarm me\b|叫醒我|唤醒我|[叫喊]我起[床来]|把我叫[醒起]来?",
    ),
    ("set", rf"{_MAKE}(?P<label>(?: [\w':.-]+){{0,6}}?) {_NOUN}|(?:{_MAKE_ZH})(?P<label_zh>[^,]{{0,30}}?){_NOUN_ZH}"),
    (
        "contact",
        r"\b(?:ping|nudge|buzz|alert|notify|tell|call|ring|text|message|e-?mail|warn|poke|bug|nag|prompt) (?:me"
        r"|us)\b|\blet me know\b"
        r"|\b(?:give|send|shoot) me an? (?:ping|shout|heads[ -]up|message|note|text|e-?mail)\b"
        r"|(?:叫|喊|通知|提示|催|告诉)(?:一下)?我(?:一[下声])?|[跟和]我说一?[声下]?",
    ),
    (
        "name",
        rf"(?:^(?P<label>(?:[\w:.-]+ ){{0,4}}?)"
        rf"|(?<=[-:,] )){_NOUN}(?! (?:is|was|went|did\w*|has|keeps?|status|times?)\b)"
        rf"|^(?P<label_zh>[^,]{{0,14}}?)(?:{_NOUN_ZH}|[计定]时)(?![响没不还太是坏过了]|任务)",
    ),
    ("hint", r"\b(?:remind|(?:remember|don'?t forget) to)\b|提醒(?:一下)?|记得|别忘[了记]|不要忘[了记]"),
    (
        "appointment",
        rf"^(?:add|put|schedule|book|set|make|create|pencil in|flag|mark)\b(?=.*(?:\b{_EVENT}\b|\bcalendar\b|Ⓠ))"
        rf"|^i(?: have|'ve got)(?= an? (?:\w+ ){{0,2}}{_EVENT}\b)|^(?:添加|安排|加)(?=.*(?:日程|日历|会议|预约))",
    ),
]
_OWN_TEXT = (
    r"^(?:(?!\b(?:if|when|whenever|once)\b|如果|要是|一旦|就|[ⓅⓊⒸ]).)*?"
    rf"(?:(?:{_REMIND})(?! ?(?:if|when|whenever|,?如果|$))|\breminder\b.* to\b"
    r"|\b(?:ping|nudge|buzz|alert|notify|tell|text|message) me to\b)"
)
_LABEL_FILLER = r"\b(?:me|an?|my|the|new|another|recurring|repeating|quick|little)\b|[一1]?[个项条]|一下|我的|新的|嗯"
_AFTER_NOUN = (
    r"^[¦ ]*(?:set\b|(?:to )?(?:go off|ring)(?= ?(?:$|[¦,]|(?:to|for|and)\b))|设[置定][在为到]?|[为在到会](?=¦|$))"
    r"|(?<=¦)响(?:[一1]次)?|直到删除|\b(?:to|in|on) (?:my |the )?calendar\b"
)
_LEADING = (
    r"(?:to|that|about|of|off|for|saying|re|please|and|so|i need to|i have to|i must|it's time to|it is time to"
    r"|when it(?:'s| is)|can you|could you|called|named)(?![\w-])"
    r"|记得|一下|关于|的(?![士确])|[为在我只]$|请(?=[你帮¦]|$)|帮我|到时候|麻烦你|别忘了|内容是|说(?=[要该我:])"
)
_TRAILING = (
    r"\b(?:please|and|so|can you|could you|it will be|remember to|make sure to|be sure to)|(?<=¦ )(?:for|on|at)"
    r"|\b(?:for|on|at)(?= ?¦$)|(?<=¦)[吧啊哦呀]|(?<!目)的|记得|到时候?|(?<![申邀聘宴])请|帮我|麻烦你|别忘了"
)
_CONDITION = (
    r"\b(?:unless|except|if|when(?! it(?:'s| is) ¦)|whenever|only|but|before|after|until|during|(?<!a )while|every|each"
    r"|days?|weeks?|months?|years?|hours?|minutes?|\w+ly)\b|除[了非]|如果|要是|只有|之[前后]|以前|每"
)
_LATE_CONDITION = (
    r"¦,? ?(?:unless|except|but|only|until|before|after|除了|除非|但|[之以]前)"
    r"|\b(?:unless|only if|only when|except (?:on|when|if|during|in))\b"
    r"|,(?:如果|要是|除非|除了).*(?:就不|不用|别)|除外|\b(?:twenty|thirty)[ -]\w+ ¦|¦,? (?:and )?(?:then|again)\b"
)
_SECOND_REQUEST = r"\band (?:then |again )?(?:remind me|(?:at|in) \d\S*(?: \w+)? to)\b|,[^,]*[点后][^,]*提醒我"
_TELLS_SOMETHING = ("tell", "let", "告诉", "跟", "和")


@dataclass(frozen=True)
class _Parts:
    """A sentence around its cue, without the schedule's words."""

    before: Sentence
    label: Sentence
    """What stands inside the cue: "set a *pasta* timer"."""
    after: Sentence
    earlier_clauses: Sentence
    """As they were said, times and all: "*my flight is on Friday*, remind me at 6am"."""


def has_own_text(sentence: Sentence) -> bool:
    """In "remind me to back up /a to /b" the backup is only text; in "if /a is full, remind me" it is the task."""
    return bool(sentence.find(_OWN_TEXT))


def read(request: Request, knowledge: Knowledge) -> Save | None:
    sentence = without_delivery(request.sentence, knowledge).drop(r"\bfrom now on\b|^以后|^今后").trim()
    kind, cue = _cue(sentence)
    if not cue:
        return None
    frame_kind, frame = _cue(sentence.slice(0, cue.start()))
    if frame and frame_kind == "set" and kind in ("remind", "contact"):  # "set an alarm for 5pm to remind me to…"
        kind, cue, sentence = frame_kind, frame, sentence.without(*cue.span())
    phrases, is_unsure = schedule_phrases(sentence, cue.span())
    parts = _parts(sentence, cue, phrases)
    if kind in ("set", "name", "appointment"):
        parts = replace(parts, after=parts.after.drop(_AFTER_NOUN))
    said, parts = _with_countdown(clauses(phrases), parts) if kind in ("set", "name") else (clauses(phrases), parts)
    said, parts = _with_course(said, parts)
    when, text = sum(said, When()), _text(parts)
    footing = mood.footing(sentence, cue.start())
    is_story = not _tidied(parts.after) and bool(phrases) and not mood.is_talk(parts.before.drop(r"\bi\b|我"))
    if not _is_reminder(kind, cue[0], when, parts, request) or (footing == "talk" and not is_story):
        return None

    if phrases:
        _check_conditions(request, sentence, phrases, cue.end())
    is_waking = kind == "wake" or bool(sentence.find(r"\b(?:wake|get up)|起床"))
    timing = _timing(request, [_waking(clause) for clause in said] if is_waking else said)
    is_unsure |= (footing == "unsure" and not is_story and kind != "appointment") or cue[0].startswith(
        ("i have", "i've")
    )
    save = timing.save(request, Notify(message=_message(kind, text, sentence, request)), confirm=is_unsure)
    if phrases and (parts.after.find(r"^[¦ ,]*and\b|¦,? and (?:to|that|about) .*¦") or text.find(_SECOND_REQUEST)):
        save = save.doubting(request.say("ask.one_at_a_time"))
    return routed(save, request, knowledge, _without_text(request.sentence))


def as_reminder(request: Request) -> Save:
    """Read the whole sentence as a reminder's time and text, though it has no cue."""
    phrases, _ = schedule_phrases(request.sentence, (0, 0))
    text = _tidied(without_phrases(request.sentence, phrases))
    return _timing(request, clauses(phrases)).save(request, Notify(message=text.text or request.text))


def _cue(sentence: Sentence) -> tuple[Kind, re.Match[str] | None]:
    return next(((kind, cue) for kind, pattern in _CUES if (cue := sentence.find(pattern))), ("remind", None))


def _parts(sentence: Sentence, cue: re.Match[str], phrases: list[Phrase]) -> _Parts:
    group = next((name for name, words in cue.groupdict().items() if words), None)
    label = unscheduled(sentence, phrases, *(cue.span(group) if group else (0, 0))).drop(_LABEL_FILLER)
    before, after = unscheduled(sentence, phrases, 0, cue.start()), unscheduled(sentence, phrases, cue.end())
    last_comma = max(sentence.words.rfind(",", 0, cue.start()), 0)
    goes_stale = any(phrase.start < last_comma and phrase.when.days_ahead for phrase in phrases)  # "tomorrow"
    has_story = mood.without_lead_in(unscheduled(sentence, phrases, 0, last_comma)) and not goes_stale
    return _Parts(before, label, after, sentence.slice(0, last_comma if has_story else 0).trim())


def _is_reminder(kind: Kind, cue: str, when: When, parts: _Parts, request: Request) -> bool:
    """The weaker cues, such as "tell me" and 记得, make a reminder only with a time, and a fitting one."""
    is_timed = when != When() or request.trigger is not None
    after = parts.after.trim()
    if kind == "contact":
        if cue.startswith(_TELLS_SOMETHING):
            is_errand = not after or after.find(r"^(?:to|that)\b|^when it(?:'s| is)?$|^(?:该|要|去|记得|别忘)")
            return bool(is_errand and is_timed)
        return (is_timed or cue.startswith("alert")) and not after.find(r"^(?:an?|the|some\w*|what|how)\b")
    if kind == "hint":
        return is_timed and not request.sentence.find(
            r"\bremind (?!(?:me|us|the|about|to|at|in|on)\b)\w+|我还?记得|提醒[他她]"
        )
    if kind == "name":
        is_order = parts.label.find("^(?:取消|停止|关|删)") or parts.label.find(r"\b(?:my|the|that|this|your)\b")
        return (
            not is_order
            and not mood.is_talk(parts.label)
            and (
                is_timed
                or not (parts.label or after.drop(r"\bset\b"))
                or (cue.startswith("remind") and bool(parts.after.find("^:")))
            )
        )
    if kind == "appointment":
        return is_timed or (not cue.startswith("i") and not after.find("Ⓠ"))
    is_device_timer = parts.before.find("[开关]灯$")
    return (
        not is_device_timer
        and not after.find("^[了过]")
        and (is_timed or not cue.startswith(("make sure", "ensure")) or "forget" in cue)
    )


def _with_countdown(said: list[When], parts: _Parts) -> tuple[list[When], _Parts]:
    """A timer's length needs no "in": "a 10 minute timer", "an alarm for 20 minutes"."""
    if said[0].names_time or said[0].recurs or said[0].lead:
        return said, parts
    if found := parts.label.find(f"({DURATION})"):
        parts = replace(parts, label=parts.label.without(*found.span()))
    elif found := parts.after.find(
        rf"(?:^[¦ ,:为]*(?:for |of |to )?|\bfor (?=.*(?:s|minute|hour)$))({DURATION})(?! ?(?:before|after|前))"
    ):
        parts = replace(parts, after=parts.after.without(*found.span()))
    return [replace(said[0], delay=seconds(found[1]), lasting=None)] if found else said, parts


def _with_course(said: list[When], parts: _Parts) -> tuple[list[When], _Parts]:
    """ "Take the pills for 7 days" ends the reminder, and "run for 20 minutes" does not."""
    found = parts.after.find(rf"\bfor ({DURATION})[¦ .]*$")
    if not found or not said[0].recurs or said[0].end or seconds(found[1]) <= 86400:
        return said, parts
    said = [replace(when, lasting=seconds(found[1])) for when in said]
    return said, replace(parts, after=parts.after.without(*found.span()))


def _tidied(words: Sentence) -> Sentence:
    words = words.drop(r"\b(?:for|on|at)(?= ?¦[ .]*$)").trim(_LEADING, _TRAILING)
    return Sentence.of(words.values("Ⓠ")[0].text) if words.words == "Ⓠ" else words


def _text(parts: _Parts) -> Sentence:
    """The words after the cue, or else those inside it, or else the story before it."""
    after, story = _tidied(parts.after), parts.earlier_clauses or _tidied(parts.before)
    if not mood.without_lead_in(story):
        story = story.slice(0, 0)
    if story and after.find(r"^(?:it|this|that|them|then|这件?事?|一下)$"):
        return story
    return after.trim(trailing="(?<=¦)提醒我?") or _tidied(parts.label) or story


def _message(kind: Kind, text: Sentence, sentence: Sentence, request: Request) -> str:
    if kind == "wake":
        return request.say("receipt.wake_up_for", text=text.text) if text else request.say("receipt.wake_up")
    if text:
        return text.text
    if sentence.find(r"timer|countdown|[计定]时"):
        return request.say("receipt.timer")
    return request.say("receipt.alarm" if sentence.find(f"{_ALARM}|闹[钟铃]") else "receipt.reminder")


def _without_text(sentence: Sentence) -> Sentence:
    """ "E-mail me to call Bob" goes by mail; "remind me to e-mail me the file" does not."""
    return sentence.drop(
        r"(?:\b(?:to|that|about) (?!my (?:e-?mail|inbox))|(?<=提醒我)).*?(?=\b(?:by|via) \S+$|,[用通发]|$)"
    )


def _check_conditions(request: Request, sentence: Sentence, phrases: list[Phrase], cue_end: int) -> None:
    """A condition among the reminder's own words is only text. One beside the schedule would change it."""
    if any(phrase.when.lead for phrase in phrases):
        return
    text_start = start_of_text(sentence, cue_end)
    text_mark = sentence.slice(text_start).find(r"\b(?:to|that|about|of|saying)\b|:(?!\d)")
    frame_start = end_of_story(sentence, phrases, cue_end)
    frame = unscheduled(sentence, phrases, frame_start, text_start + (text_mark.start() if text_mark else 0))
    frame = mood.without_reasons(frame)
    if loose := frame.find(rf"{_CONDITION}|¦ ?(?:the )?\d"):
        ask_to_leave_out(request, frame, loose.end() - 1)
    rest = without_phrases(sentence, phrases)
    if loose := rest.find(_LATE_CONDITION):
        ask_to_leave_out(request, rest, loose.end() - 1 - loose[0].endswith("¦"))


def _waking(when: When) -> When:
    """Nobody who asks to be woken at six means the evening."""
    clocks = tuple(replace(c, part="morning") if c.is_open and 4 <= c.hour <= 11 else c for c in when.clocks)
    return replace(when, clocks=clocks)


def _timing(request: Request, said: list[When]) -> Timing:
    nothing = Sentence.of("")
    if request.trigger:
        if said != [When()]:
            check_nothing_left(request, request.sentence)
        return Timing(request.trigger, nothing)
    timing = timing_from(request, said, nothing)
    if not timing.trigger and not timing.says_now:
        raise Unclear("time", request.say("ask.reminder_time"))
    return timing
