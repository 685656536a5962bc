"""For how long a task is to rest, and the change that makes it so: pause, skip, end or cancel."""

from dataclasses import replace
from datetime import datetime, time, timedelta
from typing import Any

from agent.chat.knowledge import Knowledge
from agent.chat.readers.picking import describes_task, runs_within
from agent.chat.readers.slots import part_named, slots_of, trigger_of
from agent.chat.receipts import Receipts
from agent.chat.request import Request, Unclear
from agent.chat.timing import answered, time_answer
from agent.core.errors import HearthError
from agent.core.schedule import localize, next_runs
from agent.core.task import Task
from agent.language.sentence import Sentence
from agent.language.times import days
from agent.language.times.compose import end_of, start_of
from agent.language.times.hours import TimeError
from agent.language.times.phrases import Phrase, clauses, find_duration, find_phrases, without_phrases
from agent.language.times.when import When

Patch = dict[str, Any]

_SECOND = timedelta(seconds=1)


def split_span(verb: str, rest: Sentence, request: Request) -> tuple[When, Sentence]:
    """The time words that say for how long, as opposed to those that say which task."""
    if ending := rest.find(r"\bafter (?=\w)|[之以]后(?!再)"):
        phrases = find_phrases(rest, expected=True)
        if verb in ("off", "cancel") and phrases and not phrases[-1].when.delay:
            rest = without_phrases(rest, phrases[-1:]).drop(ending[0].strip())
            return answered(request, [When(end=phrases[-1].when)])[0], rest
    if rest.find("(?<![直止])到") and not rest.find("[ⓅⓇ]"):
        rest = Sentence.of(rest.text.replace("到", "直到", 1))
    phrases = [phrase for phrase in find_phrases(rest) if not phrase.when.immediately]
    if weekdays := next((p for p in phrases if _is_weekday_range(rest, p)), None):
        first, *_, last = (When(weekdays=(day,)) for day in weekdays.when.weekdays)
        return When(start=first, end=last), without_phrases(rest, [weekdays])
    is_label = [p for p in phrases if p.when.recurs or (describes_task(rest, p) and not p.when.end)]
    spans = [p for p in phrases if verb == "skip" and not p.when.recurs] or [
        p for p in phrases if p.when.end or p.when.start or (verb in ("pause", "resume") and p not in is_label)
    ]
    if spans:
        span, rest = answered(request, clauses(spans))[0], without_phrases(rest, spans)
        if span.start and not span.end and (found := find_duration(rest)):
            return replace(span, lasting=int(found[0].total_seconds())), found[1]
        return span, rest
    if verb in ("pause", "skip", "off") and not rest.find("timer|[计定]时器") and (found := find_duration(rest)):
        return When(lasting=int(found[0].total_seconds())), found[1]
    return When(), rest


def _is_weekday_range(sentence: Sentence, phrase: Phrase) -> bool:
    """ "Pause it from Monday to Wednesday" is once, though the same words in a new task mean every week."""
    return len(phrase.when.weekdays) > 1 and bool(sentence.slice(phrase.start, phrase.end).find(r"^from \w+day "))


def status_patch(verb: str, task: Task, span: When, named: When, request: Request, knowledge: Knowledge) -> Patch:
    """`span` says for how long, and `named` has the time words that picked the task."""
    now = request.now
    if verb == "resume":
        until = None if span == When() else start_of(span.start or span, now)
        return {"status": "active", "paused_from": None, "paused_until": until}
    if verb not in ("pause", "skip") and (last := _last_moment(span, request)):
        return {"until": last}
    if span.start or span.end or span.lasting or span.delay:
        return _rest(task, *_bounds(verb, span, request))
    if verb == "skip" or span != When() or (is_one_run(named, request) and not task.is_one_shot):
        return _skip(task, span if span != When() else named, request, knowledge)
    if part := part_named(task.trigger, named):
        return {"trigger": trigger_of(slots_of(task.trigger) - part)}
    if verb == "pause" or (verb == "off" and not task.is_one_shot):
        return {"status": "paused"}
    return {"status": "deleted" if verb == "delete" else "cancelled"}


def is_one_run(named: When, request: Request) -> bool:
    """As in "cancel tomorrow's alarm". "The Friday backup" may well be all of them."""
    is_pointed_at = named.whole_dates or request.sentence.find(
        r"\b(?:this|coming) \w+day|^(?:cancel|stop) .*day's|\b(?:don'?t|do not|no need|no alarm)\b|不用|不要|别"
    )
    return named.names_day and not named.recurs and (days.is_pinned(named) or bool(is_pointed_at))


def skip_next(task: Task, count: int, request: Request, knowledge: Knowledge) -> Patch:
    runs = next_runs(task, request.now, count + 1)
    if not runs and not task.next_run_at:
        raise _nothing_to_skip(task, request, knowledge)
    if task.is_one_shot:
        return {"status": "cancelled"}
    return _rest(task, None, _after(task, runs[:count][-1], request))


def _last_moment(span: When, request: Request) -> datetime | None:
    """Of a task that is to stop "after March 1" or "from Monday"."""
    if span.end and request.sentence.find(r"\bafter\b|[之以]后"):
        return end_of(span.end, request.now)
    return start_of(span.start, request.now) - _SECOND if span.start and not (span.end or span.lasting) else None


def _bounds(verb: str, span: When, request: Request) -> tuple[datetime | None, datetime]:
    """ "Until Monday" is back on Monday, but "from Friday to Monday" takes Monday in."""
    if span.delay and verb != "skip":
        raise TimeError("unclear")
    first = span.start or (replace(span, end=None, lasting=None) if span.names_day else None)
    begins = start_of(first, request.now) if first and not first.immediately else None
    if seconds := span.lasting or span.delay:
        ends = (begins or request.now) + timedelta(seconds=seconds)
        return begins, ends.replace(second=0) if seconds >= 3600 else ends
    if not begins and span.end:
        return None, start_of(span.end, request.now)
    answer = request.answer("resume")
    said = time_answer(answer) if answer else None
    if not (last := span.end or (said and (said[0].end or said[0]))):
        raise Unclear("resume", request.say("ask.last_day"))
    return begins, end_of(last, begins or request.now) + _SECOND


def _rest(task: Task, begins: datetime | None, ends: datetime) -> Patch:
    """A start is needed only if the task is to run before it."""
    runs_first = begins and task.next_run_at and task.next_run_at < begins
    if task.is_one_shot and runs_first:
        return {}
    return {"status": "active", "paused_from": begins if runs_first else None, "paused_until": ends}


def _skip(task: Task, span: When, request: Request, knowledge: Knowledge) -> Patch:
    if not span.names_day and not span.clocks and not span.parts:
        return skip_next(task, 1, request, knowledge)
    if not (runs := runs_within(task, span, request)):
        raise _nothing_to_skip(task, request, knowledge)
    if task.is_one_shot:
        return {"status": "cancelled"}
    if span.parts or span.clocks:
        return _rest(task, runs[0], _after(task, runs[0], request))
    is_one_day = not days.is_pinned(span) and len(span.weekdays) == 1
    day_words = When(days_ahead=(runs[0].date() - request.now.date()).days) if is_one_day else span
    day_words = replace(day_words, repeats=False)
    return _rest(task, start_of(day_words, request.now), end_of(day_words, request.now) + _SECOND)


def _after(task: Task, run: datetime, request: Request) -> datetime:
    """The end of that run's day if it has no more, so that the skip still holds once its hour is changed."""
    run = run.astimezone(request.zone)
    midnight = localize(datetime.combine(run.date() + timedelta(days=1), time()), request.zone)
    later = next_runs(task, run, 1)
    return run + min(timedelta(minutes=1), later[0] - run) if later and later[0] < midnight else midnight


def _nothing_to_skip(task: Task, request: Request, knowledge: Knowledge) -> HearthError:
    label = Receipts(knowledge, request.language, request.now).label(task)
    return HearthError(request.say("ask.nothing_to_skip", label=label))
