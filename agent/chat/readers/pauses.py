"""For how long a task is to rest, and the change that makes it so: pause, skip, end or cancel."""

from dataclasses import replace
from datetime import timedelta
from typing import Any

from agent.chat.knowledge import Knowledge
from agent.chat.readers.picking import describes_task, runs_within
from agent.chat.receipts import Receipts
from agent.chat.request import Request
from agent.chat.timing import answered
from agent.core.errors import HearthError
from agent.core.task import Task
from agent.language.sentence import Sentence
from agent.language.times import days
from agent.language.times.compose import end_of, start_of
from agent.language.times.hours import TimeError
from agent.language.times.phrases import clauses, find_duration, find_phrases, without_phrases
from agent.language.times.when import When

Patch = dict[str, Any]


def split_span(verb: str, rest: Sentence, request: Request) -> tuple[When, Sentence]:
    """The time words that say for how long, as opposed to those that say which task."""
    if ending := rest.find(r"\bafter (?=\w)|[之以]后(?!再)"):
        phrases = find_phrases(rest, expected=True)
        if verb in ("off", "cancel") and phrases and not phrases[-1].when.delay:
            return answered(request, [When(end=phrases[-1].when)])[0], without_phrases(rest, phrases[-1:]).drop(
                ending[0].strip()
            )
    rest = (
        Sentence.of(rest.text.replace("到", "直到", 1))
        if rest.find("(?<![直止])到") and not rest.find("[ⓅⓇ]")
        else rest
    )
    phrases = [phrase for phrase in find_phrases(rest) if not phrase.when.immediately]
    is_label = [p for p in phrases if p.when.recurs or (describes_task(rest, p) and not p.when.end)]
    spans = [p for p in phrases if verb == "skip" and not p.when.recurs] or [
        p for p in phrases if p.when.end or (verb in ("pause", "resume") and p not in is_label)
    ]
    if spans:
        return answered(request, clauses(spans))[0], without_phrases(rest, spans)
    if verb in ("pause", "skip", "off") and not rest.find("timer|[计定]时器") and (found := find_duration(rest)):
        return When(lasting=int(found[0].total_seconds())), found[1]
    return When(), rest


def status_patch(verb: str, task: Task, span: When, named: When, request: Request, knowledge: Knowledge) -> Patch:
    now = request.now
    if verb == "resume":
        return {"status": "active", "paused_until": None if span == When() else start_of(span.start or span, now)}
    if verb in ("off", "cancel") and span.end and request.sentence.find(r"\bafter\b|[之以]后"):
        return {"until": end_of(span.end, now)}
    if span.end and not span.start:
        return {"status": "active", "paused_until": start_of(span.end, now)}
    if span.lasting or span.delay:
        if span.delay and verb != "skip":
            raise TimeError("unclear")
        return {"status": "active", "paused_until": now + timedelta(seconds=span.lasting or span.delay or 0)}
    is_one_run = named.names_day and not named.recurs and days.is_pinned(named)  # "cancel tomorrow's alarm"
    if verb == "skip" or span != When() or (is_one_run and not task.is_one_shot):
        return _skip(task, span if span != When() else named, request, knowledge)
    if verb == "pause" or (verb == "off" and not task.is_one_shot):
        return {"status": "paused"}
    return {"status": "deleted" if verb == "delete" else "cancelled"}


def _skip(task: Task, span: When, request: Request, knowledge: Knowledge) -> Patch:
    label = Receipts(knowledge, request.language, request.now).label(task)
    skipped = (
        runs_within(task, span, request)
        if span.names_day or span.end
        else [task.next_run_at]
        if task.next_run_at
        else []
    )
    if not skipped:
        raise HearthError(request.say("ask.nothing_to_skip", label=label))
    if task.is_one_shot:
        return {"status": "cancelled"}
    if task.next_run_at and task.next_run_at < skipped[0]:
        raise HearthError(request.say("ask.skip_later", label=label))
    if span.parts or span.clocks or not (span.names_day or span.end):
        return {"paused_until": skipped[0].astimezone(request.zone) + timedelta(minutes=1)}
    day_words = span.end or (
        span
        if days.is_pinned(span) or len(span.weekdays) != 1
        else When(days_ahead=(skipped[0].date() - request.now.date()).days)
    )
    return {"paused_until": end_of(replace(day_words, repeats=False), request.now) + timedelta(seconds=1)}
