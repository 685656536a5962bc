"""The new values in a correction, and the patch that they make to a task."""

import re
from dataclasses import dataclass, field, replace
from typing import Any
from zoneinfo import ZoneInfo

from agent.chat.knowledge import Knowledge
from agent.chat.readers import backups
from agent.chat.readers.names import Gaps
from agent.chat.readers.targets import end_on
from agent.chat.readers.watched import percentage
from agent.chat.request import Request
from agent.chat.timing import answered, schedule_of
from agent.core.actions import Backup
from agent.core.errors import HearthError
from agent.core.task import Task
from agent.core.triggers import Once
from agent.language.sentence import Sentence
from agent.language.times.amend import amend, words_of
from agent.language.times.phrases import clauses, find_duration, find_phrases, without_phrases
from agent.language.times.when import When
from agent.language.values import kind_of

FIELDS = {
    "source": r"\bsource\b|来?源(?:目录|路径)?",
    "destination": r"\b(?:destination|target)\b|目[标的]地?(?:目录|路径|位置)?|备份(?:位置|路径|目录)",
    "keep_days": r"\bretention\b|保留(?:天数|时间|期限?)",
    "pattern": r"\b(?:pattern|keyword|word)\b|关键[字词]",
    "message": r"\b(?:text|message|wording)\b|内容|文字",
    "other": r"\b(?:time|day|date|interval|frequency|threshold|limit|path|folder|url|address)\b|时间|日期"
    r"|频率|间隔|阈值"
    r"|路径|目录|网址|地址",
}
_RELATIVE = (
    r"(?:\b(?:raise|increase|extend)|(?P<down>\b(?:lower|decrease|reduce|shorten)|调[低小]|降低|减少|缩短|少(?=保?留)))"
    r"(?:\b.* by\b|(?![ -~]*[a-z]|[到至为成]))|(?:调[高大]|提高|增加|延长|多(?=保?留))(?![到至为成])"
)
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
    direction: int = 0
    """1 or -1 if the numbers are to be added to the old ones, or taken from them."""
    remarks: list[str] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.fields or self.when)

    def suits(self, task: Task) -> bool:
        return all(task.action.type in _TYPES[name] for name in self.fields)


def read_change(subject: Sentence, new: Sentence, request: Request, knowledge: Knowledge) -> tuple[Change, Sentence]:
    relative = request.sentence.find(_RELATIVE)
    change = Change(direction=0 if not relative else -1 if relative["down"] else 1)
    named = next((name for name, pattern in FIELDS.items() if subject.find(pattern)), None)
    if named in ("message", "pattern") or (new.find(r"^ ?(?:say .+|Ⓠ)$") and not named):
        text = new.trim(leading=r"say\b")
        kind = named or ("pattern" if subject.find(r"log|watch|日志|监控") else "message")
        change.fields[kind] = text.values("ⓆⒸ")[0].text if text.find("^[ⓆⒸ]$") else text.text
        return change, new.slice(0, 0)
    if named == "keep_days":
        new = Sentence.of(f"保留{new.text}")
    elif subject.find(r"\b(?:threshold|limit)\b|阈值") and new.trim().find(r"^\d+$"):
        new = Sentence.of(f"{new.trim().text}%")
    new = _take_settings(change, new, request)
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
        return read_change(subject, answer, replace(request, answers=()), knowledge)
    return change, without_phrases(new, phrases)


def _take_settings(change: Change, new: Sentence, request: Request) -> Sentence:
    if new.find(backups.FOREVER):
        change.fields["keep_days"] = None
    keep_days, new = backups.retention(request, new)
    exclude, new = backups.exclusions(new)
    percent, new = percentage(new) or (None, new)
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
    elif before.find(r"(?:\b(?:to|into|onto|in)|[到至]|[存放]在) ?$") or (
        places[-1][0] == "Ⓡ" and not place.startswith(("container:", "unit:"))
    ):
        role = "destination"
    change.fields[role] = place
    return new.without(at, at + 1).drop(r"\b(?:to|into|onto|from)\b|[到至从]")


def action_patch(change: Change, task: Task, request: Request) -> dict[str, Any]:
    fields, action = dict(change.fields), task.action
    if place := fields.pop("place", None):
        fields[_end_of(action, place, request) if isinstance(action, Backup) else "path"] = place
    if isinstance(action, Backup) and "exclude" in fields:
        fields["exclude"] = list(dict.fromkeys([*action.exclude, *fields["exclude"]]))
    for name in fields.keys() & {"keep_days", "max_percent"} if change.direction else ():
        if getattr(action, name) is None:
            raise HearthError(request.say("ask.kept_forever"))
        fields[name] = getattr(action, name) + change.direction * fields[name]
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


def schedule_patch(said: list[When], task: Task, request: Request) -> tuple[bool, dict[str, Any]]:
    if said[0].end and replace(said[0], end=None) == When():
        return False, end_on(said[0].end, ([task], False), request).patches[task.id]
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
