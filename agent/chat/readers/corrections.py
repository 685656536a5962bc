"""A new value for one field of an existing task: "from now on back up to /mnt/b", 以后改到周六."""

from datetime import timedelta
from typing import Any

from agent.chat import mood
from agent.chat.knowledge import Knowledge
from agent.chat.readers.changes import FIELDS, Change, action_patch, read_change, schedule_patch
from agent.chat.readers.picking import Selector, matching, selector_of
from agent.chat.readers.reruns import snooze
from agent.chat.readers.slots import part_named, slots_of, trigger_of
from agent.chat.readers.subjects import FROM_NOW_ON, VERB, Correction, split
from agent.chat.readers.targets import edit, live, targets
from agent.chat.receipts import Receipts
from agent.chat.request import Request, Unclear
from agent.chat.steps import Edit, Step
from agent.core.errors import HearthError
from agent.core.task import Task
from agent.language.sentence import Sentence
from agent.language.times import days
from agent.language.times.amend import words_of
from agent.language.times.phrases import find_duration
from agent.language.times.when import When, clock
from agent.tasks import edits

_SHIFT = (
    r"\b(?:postpone|delay|push|later|back by)\b|推[迟后]|延[迟后期]|往后[推挪]|晚(?=[\d一两半])"
    r"|(?P<earlier>\b(?:earlier|forward|sooner)\b|提[前早]|早(?=[\d一两半]))"
)
_JUST_ONCE = (
    r"\b(?:just|only) (?:for )?(?:this (?:once|time|week)|today|tonight|tomorrow)$"
    r"|[只仅就](?:改|限)?(?:这一?次|[今明][天晚])$"
)
_OLD_FIGURE = r"\d+ ?(?:%|percent\b)"
_RENAME = r"^rename (.+?) (?:to|as) (.+)|^(.+?)(?:改名|重命名)[为成叫]?(.+)"
_FILLER = (
    r"\b(?:run|runs|do|go|goes|happen|should|be|use|instead|of|put|send|keep|only|just|say|so|every|by|also|too"
    r"|please|no|make|meant?|actually|sorry)\b|[把将都就只请用做再也还多少]|运行|执行|进行|一次|不对|不是|[存放]|应该"
)


def read(request: Request, knowledge: Knowledge) -> Step | None:
    sentence = request.sentence.trim()
    if step := _as_shift(sentence, request, knowledge) or _as_renaming(sentence, request, knowledge):
        return step
    if not (correction := split(sentence.drop(_JUST_ONCE).trim(), request)):
        return None
    subject, is_explicit = correction.subject, correction.is_explicit
    change, unused = read_change(subject, correction.new, request, knowledge)
    words = subject if is_explicit else Sentence.of(f"{subject.text} {unused.text}")
    selector = selector_of(words.drop("|".join([*FIELDS.values(), _OLD_FIGURE, _FILLER, FROM_NOW_ON])))
    if not change:
        return _ask_for_value(selector, request, knowledge) if is_explicit else None
    pool = [task for task in _changeable(request, knowledge) if change.suits(task)]
    found = matching(selector, pool, request, knowledge)
    if not is_explicit and (not found.tasks or found.is_loose):
        is_bare = (
            not selector.is_described and not (change.when and selector.has_noun) and "source" not in change.fields
        )
        is_setting = selector.has_noun and change.fields.keys() == {"keep_days"} and not change.when
        if not (is_bare or is_setting) or not sentence.find(FROM_NOW_ON):
            return None  # perhaps a new task, or a standing instruction
    if selector.kinds == ("notify",) and not found.tasks and sentence.find("^(?:set|make|add) "):
        return None  # "set my alarm to 7am", with none yet
    if not (chosen := targets(selector, pool, request, knowledge)):
        return None
    step = _edit(change, correction, selector.when, chosen, request, knowledge)
    step.confirm |= is_explicit and bool(mood.without_lead_in(unused.drop(_FILLER)))
    return step


def _as_renaming(sentence: Sentence, request: Request, knowledge: Knowledge) -> Step | None:
    if not (match := sentence.find(_RENAME)):
        return None
    task, name = (sentence.slice(*match.span(group)).trim() for group, words in enumerate(match.groups(), 1) if words)
    text = name.values("Ⓠ")[0].text if name.words == "Ⓠ" else name.text
    chosen = targets(selector_of(task.drop(_FILLER)), live(knowledge), request, knowledge)
    return chosen and edit(chosen, lambda _: {"name": text}, request)


def _changeable(request: Request, knowledge: Knowledge) -> list[Task]:
    return [
        task
        for task in knowledge.tasks.all()
        if task.is_live or (task.id in request.focus and task.status != "cancelled")
    ]


def _edit(
    change: Change,
    correction: Correction,
    named: When,
    chosen: tuple[list[Task], bool],
    request: Request,
    knowledge: Knowledge,
) -> Edit:
    doubts = [correction.is_guess, "command" in change.fields, len(chosen[0]) > 1]

    def patch_for(task: Task) -> dict[str, Any]:
        patch = action_patch(change, task, request)
        if change.when or request.answer("time"):
            if not task.is_one_shot and (days.is_pinned(named) or request.sentence.find(_JUST_ONCE)):
                raise HearthError(request.say("ask.one_run_only"))
            is_guessed, timing = _rescheduled(change.when or [When()], named, task, request, adds=correction.adds)
            doubts.append(is_guessed or bool(request.sentence.find("day's") and not task.is_one_shot))
            patch |= timing
        return patch

    step = edit(chosen, patch_for, request)
    step.confirm |= any(doubts) or any(knowledge.devices.needs_yes(task.action) for task in chosen[0])
    step.remarks += change.remarks
    return step


def _rescheduled(
    said: list[When], named: When, task: Task, request: Request, *, adds: bool
) -> tuple[bool, dict[str, Any]]:
    """Whether it is a guess, and the patch. Of a task with several days or times, those not named stay."""
    slots, part = slots_of(task.trigger), part_named(task.trigger, named)
    moved = edits.patched(task, {"trigger": trigger_of(part)}).trigger if part else task.trigger
    is_guessed, patch = schedule_patch(said, task.model_copy(update={"trigger": moved}), request)
    new = slots_of(edits.patched(task, patch).trigger)
    if not (part or adds):
        return is_guessed or (0 < len(new) < len(slots) and not said[0].recurs), patch
    if not (slots and new):
        raise HearthError(request.say("ask.whole_schedule"))
    return is_guessed, patch | {"trigger": trigger_of(new | (slots if adds else slots - part))}


def _as_shift(sentence: Sentence, request: Request, knowledge: Knowledge) -> Step | None:
    """As in "push it back 20 minutes" and 推迟半小时."""
    shift = sentence.find(_SHIFT)
    is_order = sentence.find(VERB) or sentence.find(
        "推[迟后]|延[迟后期]|往后[推挪]|^把.*提[前早]|^[^,提]*提[前早][^,提]*$"
    )
    if (
        not shift
        or not is_order
        or sentence.find(r"\b(?:to|until)\b|[到至]|提醒我")
        or not (found := find_duration(sentence))
    ):
        return None
    length, rest = found
    rest = rest.drop(f"{VERB}|{_SHIFT}|\\bback\\b").drop(_FILLER)
    selector = selector_of(rest)
    if not selector.is_described and not request.focus and not shift["earlier"]:
        snoozed = snooze(request, knowledge, sentence.drop(f"{VERB}|{_SHIFT}"))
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
