"""A new value for one field of an existing task: "from now on back up to /mnt/b", 以后改到周六."""

from datetime import timedelta
from typing import Any

from agent.chat import mood
from agent.chat.knowledge import Knowledge
from agent.chat.readers import backups
from agent.chat.readers.changes import FIELDS, Change, action_patch, read_change, schedule_patch
from agent.chat.readers.picking import Selector, matching, selector_of
from agent.chat.readers.reruns import snooze
from agent.chat.readers.targets import edit, live, targets
from agent.chat.receipts import Receipts
from agent.chat.request import Request, Unclear
from agent.chat.steps import Edit, Step
from agent.chat.timing import time_answer
from agent.core.errors import HearthError
from agent.core.task import Task
from agent.language.sentence import Sentence
from agent.language.times.amend import words_of
from agent.language.times.phrases import find_duration, find_phrases
from agent.language.times.when import When, clock

_VERB = (
    r"^(?:(?:no|i(?:'d| would)? (?:want|need|like) to),? )*"
    r"(?:change|move|switch|reschedule|shift|update|edit|push(?: back)?|postpone|delay|bring|point|redirect|raise"
    r"|lower|increase|reduce|make(?= (?:it|that|the|my)\b)|set(?= (?:it|that|the|my)\b.* to\b))\b"
)
_VERB_ZH = (
    "(?:[修更]?改|换|调整?|挪|移|变|切换|推迟|延[迟后期]|提前)(?:一下)?[到成为至在用]|改(?=[周每星礼明后早晚上下凌\\d])"
)
_FROM_NOW_ON = (
    r"\b(?:from now on|going forward|from here on|in (?:the )?future|instead(?! of)|after all)\b"
    r"|(?<![\d钟时天周月年点])(?:以后|今后|往后)|从今以后|从现在(?:开始|起)"
)
_SHIFT = (
    r"\b(?:postpone|delay|push|later|back by)\b|推[迟后]|延[迟后期]|往后[推挪]|晚(?=[\d一两半])"
    r"|(?P<earlier>\b(?:earlier|forward|sooner)\b|提[前早]|早(?=[\d一两半]))"
)
_FILLER = (
    r"\b(?:run|runs|do|go|goes|happen|should|be|use|instead|of|put|send|keep|only|just|say|so|every|by|also|too"
    r"|please|no|make)\b|[把将都就只请用做再也还]|运行|执行|进行|一次|不对|不是|[存放]|应该"
)


def read(request: Request, knowledge: Knowledge) -> Step | None:
    sentence = request.sentence.trim()
    if shifted := _as_shift(sentence, request, knowledge):
        return shifted
    parts = _split(sentence, request)
    if parts is None:
        return None
    subject, new, is_explicit = parts
    change, unused = read_change(subject, new, request, knowledge)
    words = Sentence.of(f"{subject.text} {unused.text}") if not is_explicit else subject
    selector = selector_of(words.drop("|".join([*FIELDS.values(), _FILLER, _FROM_NOW_ON])))
    if not change:
        return _ask_for_value(selector, request, knowledge) if is_explicit else None
    pool = [task for task in _changeable(request, knowledge) if change.suits(task)]
    found = matching(selector, pool, request, knowledge)
    if not is_explicit and (not found.tasks or found.is_loose):
        is_bare = (
            not selector.is_described and not (change.when and selector.has_noun) and "source" not in change.fields
        )
        is_setting = selector.has_noun and change.fields.keys() == {"keep_days"} and not change.when
        if not (is_bare or is_setting) or not sentence.find(_FROM_NOW_ON):
            return None  # perhaps a new task, or a standing instruction
    if selector.kinds == ("notify",) and not found.tasks and sentence.find("^(?:set|make) "):
        return None  # "set my alarm to 7am", with none yet
    if not (chosen := targets(selector, pool, request, knowledge)):
        return None
    return _edit(
        change,
        chosen,
        request,
        knowledge,
        has_leftover=is_explicit and bool(mood.without_lead_in(unused.drop(_FILLER))),
    )


def _changeable(request: Request, knowledge: Knowledge) -> list[Task]:
    return [
        task
        for task in knowledge.tasks.all()
        if task.is_live or (task.id in request.focus and task.status != "cancelled")
    ]


def _split(sentence: Sentence, request: Request) -> tuple[Sentence, Sentence, bool] | None:
    """The words for the task, the words for its new value, and whether a verb says that this is a change."""
    if verb := sentence.find(_VERB):
        rest = sentence.slice(verb.end())
        breaks = rest.find_all(r"\b(?:to|until|till|into)\b")
        opens_value = [
            m
            for m in breaks
            if (after := rest.slice(m.end()).trim()).find(r"^(?:[ⓅⓇⓊⒸⓆ\d]|say|back|keep|run)")
            or any(p.start == 0 for p in find_phrases(after))
        ]
        if at := next(iter(opens_value or breaks[-1:]), None):
            return rest.slice(0, at.start()).drop(r"\bfrom\b"), rest.slice(at.end()), True
        phrases = find_phrases(rest, expected=True)
        start = (
            phrases[-1].start
            if phrases
            else value.start()
            if (value := rest.find(r"[ⓅⓇⓊⒸⓆ\d]|\bkeep\b"))
            else len(rest.words)
        )
        return rest.slice(0, start), rest.slice(start), True
    if (verb := sentence.find(_VERB_ZH)) and not sentence.slice(0, verb.start()).find(
        "^(?!把).*(?:提醒|叫)我(?!.*的(?:提醒|时间|闹钟)$)|如果|要是|就"
    ):
        subject = sentence.slice(0, verb.start())
        is_talk = not subject.find("[把将]") and mood.is_talk(subject.drop("我的|刚才"))
        return None if is_talk else (subject.drop("从"), sentence.slice(verb.end()), True)
    is_afterthought = (
        bool(request.focus)
        and bool(time_answer(sentence))
        and bool(request.text.lower().startswith(("no", "actually", "sorry", "i mean", "不")))
    )
    if sentence.find(_FROM_NOW_ON) or is_afterthought or _is_lone_setting(sentence):
        return (sentence.slice(0, 0), sentence.drop(_FROM_NOW_ON), False) if len(sentence.values("ⓅⓇ")) < 3 else None
    return None


def _is_lone_setting(sentence: Sentence) -> bool:
    """As in "keep 60 days" and "also leave out *.tmp"."""
    has_setting = any(sentence.find(pattern) for pattern in (*backups.RETENTION, backups.EXCLUSION))
    return (
        has_setting
        and not sentence.drop(backups.EXCLUSION).find("[ⓅⓇ]|^back ?up|备份.*到|remind|提醒")
        and not any(p.when.clocks for p in find_phrases(sentence))
    )


def _edit(
    change: Change, chosen: tuple[list[Task], bool], request: Request, knowledge: Knowledge, *, has_leftover: bool
) -> Edit:
    doubts: list[bool] = []

    def patch_for(task: Task) -> dict[str, Any]:
        patch = action_patch(change, task, request)
        if change.when or request.answer("time"):
            is_guessed, timing = schedule_patch(change.when or [When()], task, request)
            doubts.append(is_guessed)
            patch |= timing
        return patch

    step = edit(chosen, patch_for, request, confirm="command" in change.fields or has_leftover or len(chosen[0]) > 1)
    step.confirm |= any(doubts) or any(knowledge.devices.needs_yes(task.action) for task in chosen[0])
    step.remarks += change.remarks
    return step


def _as_shift(sentence: Sentence, request: Request, knowledge: Knowledge) -> Step | None:
    """As in "push it back 20 minutes" and 推迟半小时."""
    shift = sentence.find(_SHIFT)
    is_order = sentence.find(_VERB) or sentence.find("推[迟后]|延[迟后期]|往后[推挪]|^把.*提[前早]|^提[前早][^,提]*$")
    if (
        not shift
        or not is_order
        or sentence.find(r"\b(?:to|until)\b|[到至]|提醒我")
        or not (found := find_duration(sentence))
    ):
        return None
    length, rest = found
    rest = rest.drop(f"{_VERB}|{_SHIFT}|\\bback\\b").drop(_FILLER)
    selector = selector_of(rest)
    if not selector.is_described and not request.focus and not shift["earlier"]:
        snoozed = snooze(request, knowledge, sentence.drop(f"{_VERB}|{_SHIFT}"))
        if snoozed and snoozed.kind != "tell":
            return snoozed
    if not (chosen := targets(selector, live(knowledge), request, knowledge)):
        return None
    return edit(chosen, lambda task: _shifted(task, -length if shift["earlier"] else length, request), request)


def _shifted(task: Task, by: timedelta, request: Request) -> dict[str, Any]:
    if not task.next_run_at or task.trigger.type == "interval":
        raise Unclear("time", request.say("ask.no_time"))
    old = task.next_run_at.astimezone(request.zone)
    new = old + by
    if task.is_one_shot:
        if new <= request.now:
            raise HearthError(request.say("ask.past"))
        return {"trigger": {"at": new.isoformat()}}
    if new.date() != old.date() or len(words_of(task.trigger)[0].clocks) != 1:
        raise HearthError(request.say("ask.unclear"))
    return schedule_patch([clock(new.hour, new.minute)], task, request)[1]


def _ask_for_value(selector: Selector, request: Request, knowledge: Knowledge) -> Step | None:
    if not selector.has_noun and not (selector.has_pronoun and request.focus):
        return None
    chosen = targets(selector, live(knowledge), request, knowledge)
    if chosen and (request.answer("value") or request.sentence.find(r"\bto \w|[到成为].")):
        label = Receipts(knowledge, request.language, request.now).label(chosen[0][0])
        raise HearthError(request.say("ask.cannot_change", label=label))
    raise Unclear("value", request.say("ask.change_what"))
