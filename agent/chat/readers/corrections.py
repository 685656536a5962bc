"""A new value for one field of an existing task: "from now on back up to /mnt/b", 以后改到周六."""

import re
from dataclasses import dataclass, field, replace
from datetime import timedelta
from typing import Any
from zoneinfo import ZoneInfo

from agent.chat import mood
from agent.chat.knowledge import Knowledge
from agent.chat.readers import backups, checks, controls
from agent.chat.readers.names import Gaps
from agent.chat.readers.picking import Selector, matching, selector_of
from agent.chat.receipts import Receipts
from agent.chat.request import Request, Unclear
from agent.chat.steps import Edit, Step
from agent.chat.timing import answered, schedule_of, time_answer
from agent.core.actions import Backup
from agent.core.errors import HearthError
from agent.core.task import Task
from agent.core.triggers import Once
from agent.language.sentence import Sentence
from agent.language.times.amend import amend, words_of
from agent.language.times.phrases import clauses, find_duration, find_phrases, without_phrases
from agent.language.times.when import When, clock
from agent.language.values import kind_of

_VERB = r"^(?:(?:no|i(?:'d| would)? (?:want|need|like) to),? )*(?:change|move|switch|reschedule|shift|update|edit|push(?: back)?|postpone|delay|bring|point|redirect|raise|lower|increase|reduce|make(?= (?:it|that|the|my)\b)|set(?= (?:it|that|the|my)\b.* to\b))\b"
_VERB_ZH = (
    "(?:[修更]?改|换|调整?|挪|移|变|切换|推迟|延[迟后期]|提前)(?:一下)?[到成为至在用]|改(?=[周每星礼明后早晚上下凌\\d])"
)
_FROM_NOW_ON = r"\b(?:from now on|going forward|from here on|in (?:the )?future|instead(?! of)|after all)\b|(?<![\d钟时天周月年点])(?:以后|今后|往后)|从今以后|从现在(?:开始|起)"
_SHIFT = r"\b(?:postpone|delay|push|later|back by)\b|推[迟后]|延[迟后期]|往后[推挪]|晚(?=[\d一两半])|(?P<earlier>\b(?:earlier|forward|sooner)\b|提[前早]|早(?=[\d一两半]))"
_FIELDS = {
    "source": r"\bsource\b|来?源(?:目录|路径)?",
    "destination": r"\b(?:destination|target)\b|目[标的]地?(?:目录|路径|位置)?|备份(?:位置|路径|目录)",
    "keep_days": r"\bretention\b|保留(?:天数|时间|期限?)",
    "pattern": r"\b(?:pattern|keyword|word)\b|关键[字词]",
    "message": r"\b(?:text|message|wording)\b|内容|文字",
    "other": r"\b(?:time|day|date|interval|frequency|threshold|limit|path|folder|url|address)\b|时间|日期|频率|间隔|阈值|路径|目录|网址|地址",
}
_FILLER = r"\b(?:run|runs|do|go|goes|happen|should|be|use|instead|of|put|send|keep|only|just|say|so|every|by|also|too|please|no|make)\b|[把将都就只请用做再也还]|运行|执行|进行|一次|不对|不是|[存放]|应该"
_TYPES = {
    "source": ("backup",),
    "destination": ("backup",),
    "keep_days": ("backup",),
    "exclude": ("backup",),
    "place": ("backup", "log_watch", "disk_check"),
    "url": ("http_check",),
    "max_percent": ("disk_check",),
    "pattern": ("log_watch",),
    "message": ("notify",),
    "command": ("command",),
}


@dataclass
class Change:
    fields: dict[str, Any] = field(default_factory=dict)
    """New values by the action's field names. A path whose role is not yet known is under "place"."""
    when: list[When] = field(default_factory=list)

    remarks: list[str] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.fields or self.when)

    def suits(self, task: Task) -> bool:
        return all(task.action.type in _TYPES[name] for name in self.fields)


def read(request: Request, knowledge: Knowledge) -> Step | None:
    sentence = request.sentence.trim()
    if shifted := _as_shift(sentence, request, knowledge):
        return shifted
    parts = _split(sentence, request)
    if parts is None:
        return None
    subject, new, is_explicit = parts
    change, unused = _change(subject, new, request, knowledge)
    words = Sentence.of(f"{subject.text} {unused.text}") if not is_explicit else subject
    selector = selector_of(words.drop("|".join([*_FIELDS.values(), _FILLER, _FROM_NOW_ON])))
    if not change:
        return _ask_for_value(selector, request, knowledge) if is_explicit else None
    pool = [task for task in _changeable(request, knowledge) if change.suits(task)]
    found = matching(selector, pool, request, knowledge)
    if not is_explicit and (not found.tasks or found.is_loose):
        is_bare = (
            not selector.is_described and not (change.when and selector.has_noun) and "source" not in change.fields
        )
        if not is_bare or not sentence.find(_FROM_NOW_ON):
            return None  # perhaps a new task, or a standing instruction
    if selector.kinds == ("notify",) and not found.tasks and sentence.find("^(?:set|make) "):
        return None  # "set my alarm to 7am", with none yet
    if not (chosen := controls.targets(selector, pool, request, knowledge)):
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


def _change(subject: Sentence, new: Sentence, request: Request, knowledge: Knowledge) -> tuple[Change, Sentence]:
    change = Change()
    named = next((name for name, pattern in _FIELDS.items() if subject.find(pattern)), None)
    if named in ("message", "pattern") or (new.find(r"^ ?(?:say )?Ⓠ$") and not named):
        text = new.trim(leading=r"say\b")
        kind = named or ("pattern" if subject.find(r"log|watch|日志|监控") else "message")
        change.fields[kind] = text.values("ⓆⒸ")[0].text if text.find("^[ⓆⒸ]$") else text.text
        return change, new.slice(0, 0)
    new = _take_settings(change, Sentence.of(f"keep {new.text}") if named == "keep_days" else new, request)
    new = _take_places(change, named, subject, new, Gaps(request, knowledge, change.remarks))
    phrases = find_phrases(new, expected=bool(subject) or not change)
    if phrases:
        change.when = clauses(phrases)
    elif not change and subject.find("interval|frequency|间隔|频率|timer|[计定]时器") and (found := find_duration(new)):
        seconds = int(found[0].total_seconds())
        change.when, new = (
            [When(delay=seconds) if subject.find("timer|时器") else When(every=(seconds, "second"))],
            found[1],
        )
    elif not change and (answer := request.answer("value")) and answer != new:
        return _change(subject, answer, replace(request, answers=()), knowledge)
    return change, without_phrases(new, phrases)


def _take_settings(change: Change, new: Sentence, request: Request) -> Sentence:
    keep_days, new = backups.retention(request, new)
    exclude, new = backups.exclusions(new)
    percent, new = checks.percentage(new) or (None, new)
    values = {"keep_days": keep_days, "exclude": exclude, "max_percent": percent}
    values |= {value.kind: value.text for value in new.values("ⓊⒸ")}  # type: ignore[misc]
    change.fields |= {name: value for name, value in values.items() if value}
    return new.drop("[ⓊⒸ]")


def _take_places(change: Change, named: str | None, subject: Sentence, new: Sentence, gaps: Gaps) -> Sentence:
    new = new.drop(r"\b(?:instead of|rather than|not)(?: to| from)? [ⓅⓇ]|而?不是[ⓅⓇ]")
    if not new.find("[ⓅⓇ]") and (words := new.find(r"(?:^ ?|\bto |[到至])(?!.*(?:\bto\b|到))([^¦,]+?)[上里]?$")):
        phrase = new.slice(*words.span(1)).trim()
        is_place = named in ("source", "destination") or (
            new.find(r"back ?up\b.* to\b|备份到") and not find_phrases(phrase, expected=True)
        )
        place = (
            gaps.fill(named if named == "source" else "destination", phrase, ("path", "remote"))
            if is_place
            else gaps.look_up(phrase, ("path", "remote"))
        )
        new = new.with_value(*words.span(1), kind_of(place), place) if place else new
    if not (places := new.find_all("[ⓅⓇ]")):
        return new
    at = places[-1].start()
    before, place = new.slice(0, at), new.value_at(at).text
    if place.startswith(":"):
        raise HearthError(gaps.request.say("ask.inline_remote", backend=re.split("[,:]", place)[1]))
    role = named if named in ("source", "destination") else "place"
    if before.find(r"(?:\bfrom|\bback ?up|从|备份) ?$"):
        role = "source"
    elif (
        before.find(r"(?:\b(?:to|into|onto|in)|[到至]|[存放]在) ?$")
        or places[-1][0] == "Ⓡ"
        and not place.startswith(("container:", "unit:"))
    ):
        role = "destination"
    change.fields[role] = place
    return new.without(at, at + 1).drop(r"\b(?:to|into|onto|from)\b|[到至从]")


def _edit(
    change: Change, chosen: tuple[list[Task], bool], request: Request, knowledge: Knowledge, *, has_leftover: bool
) -> Edit:
    doubts: list[bool] = []

    def patch_for(task: Task) -> dict[str, Any]:
        patch = _action_patch(change, task, request)
        if change.when or request.answer("time"):
            is_guessed, timing = _schedule_patch(change.when or [When()], task, request)
            doubts.append(is_guessed)
            patch |= timing
        return patch

    step = controls.edit(
        chosen, patch_for, request, confirm="command" in change.fields or has_leftover or len(chosen[0]) > 1
    )
    step.confirm |= any(doubts) or any(knowledge.devices.needs_yes(task.action) for task in chosen[0])
    step.remarks += change.remarks
    return step


def _action_patch(change: Change, task: Task, request: Request) -> dict[str, Any]:
    fields, action = dict(change.fields), task.action
    if place := fields.pop("place", None):
        fields[_end_of(action, place, request) if isinstance(action, Backup) else "path"] = place
    if isinstance(action, Backup) and "exclude" in fields:
        fields["exclude"] = list(dict.fromkeys([*action.exclude, *fields["exclude"]]))
    if "pattern" in fields:
        fields["regex"] = False
    is_named_for_source = isinstance(action, Backup) and task.name == backups.name_for(
        action.source, replace(request, language=task.language)
    )
    if "source" in fields and is_named_for_source:
        return {"action": fields, "name": backups.name_for(fields["source"], replace(request, language=task.language))}
    return {"action": fields} if fields else {}


def _end_of(backup: Backup, place: str, request: Request) -> str:
    """ "Change it to /mnt/b" could mean either end, unless the sentence also names the old path."""
    said = {value.text.rstrip("/") for value in request.sentence.values("ⓅⓇ")}
    ends = [name for name in ("source", "destination") if getattr(backup, name).rstrip("/") in said]
    if ends == ["destination"] or (ends == ["source"] and request.sentence.find(r"\bfrom Ⓟ|从Ⓟ|^(?:change |把)?Ⓟ")):
        return ends[0]
    answer = request.answer("end")
    if answer and (
        words := answer.find(r"(?P<source>source|from|源|从)|(?P<destination>dest|target|\bto\b|目[的标]|到)")
    ):
        return words.lastgroup or ""
    options = {request.say(f"ask.as_{name}", place=place): name for name in ("source", "destination")}
    return request.choose("end", request.say("ask.which_end", place=place), options)


def _schedule_patch(said: list[When], task: Task, request: Request) -> tuple[bool, dict[str, Any]]:
    if said[0].end and replace(said[0], end=None) == When():
        return False, controls.end_on(said[0].end, ([task], False), request).patches[task.id]
    zone = getattr(task.trigger, "tz", None)
    local = replace(request, now=request.now.astimezone(ZoneInfo(zone))) if zone else request
    trigger = Once(at=task.trigger.at.astimezone(request.zone)) if isinstance(task.trigger, Once) else task.trigger
    whens = answered(request, amend(words_of(trigger), said))
    schedule = schedule_of(local, whens, machine_hours=task.action.type != "notify")
    patch: dict[str, Any] = {"trigger": schedule.trigger.model_dump(mode="json")}
    if schedule.trigger.type == "interval":
        patch["trigger"]["start"] = patch["trigger"]["start"] or request.now.isoformat()
    patch |= {name: value for name, value in (("until", schedule.until), ("paused_until", schedule.starts)) if value}
    stops_recurring = schedule.trigger.type == "once" and not task.is_one_shot
    return schedule.guessed or stops_recurring or task.trigger.type == "state", patch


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
        snoozed = controls.snooze(request, knowledge, sentence.drop(f"{_VERB}|{_SHIFT}"))
        if snoozed and snoozed.kind != "tell":
            return snoozed
    if not (chosen := controls.targets(selector, controls.live(knowledge), request, knowledge)):
        return None
    return controls.edit(chosen, lambda task: _shifted(task, -length if shift["earlier"] else length, request), request)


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
    return _schedule_patch([clock(new.hour, new.minute)], task, request)[1]


def _ask_for_value(selector: Selector, request: Request, knowledge: Knowledge) -> Step | None:
    if not selector.has_noun and not (selector.has_pronoun and request.focus):
        return None
    chosen = controls.targets(selector, controls.live(knowledge), request, knowledge)
    if chosen and (request.answer("value") or request.sentence.find(r"\bto \w|[到成为].")):
        label = Receipts(knowledge, request.language, request.now).label(chosen[0][0])
        raise HearthError(request.say("ask.cannot_change", label=label))
    raise Unclear("value", request.say("ask.change_what"))
