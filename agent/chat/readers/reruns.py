"""Running an existing task out of turn: "run it now" and "snooze"."""

from dataclasses import replace
from datetime import timedelta

from agent.chat.knowledge import Knowledge
from agent.chat.readers.picking import describes_task, matching, selector_of
from agent.chat.readers.targets import ORDER_FILLER, live, targets
from agent.chat.request import Request
from agent.chat.steps import Edit, Start, Step, Tell
from agent.chat.timing import timing_from
from agent.core.run import FAILURES
from agent.language.sentence import Sentence
from agent.language.terms import coverage
from agent.language.times.phrases import clauses, find_duration, find_phrases, without_phrases
from agent.language.times.when import When

_FAILED = r"\bfail(?:ed|ing)\b|失败的"
_SNOOZE = timedelta(minutes=10)
_SNOOZABLE = timedelta(hours=1)


def snooze(request: Request, knowledge: Knowledge, rest: Sentence) -> Step | None:
    """Have the reminder that last went off come again."""
    phrases = find_phrases(rest)
    length, words = (None, without_phrases(rest, phrases)) if phrases else find_duration(rest) or (None, rest)
    selector = selector_of(words.drop(ORDER_FILLER), with_times=False)
    runs = knowledge.runs.finished(since=request.now - _SNOOZABLE, limit=500)
    by_id = {task.id: task for task in knowledge.tasks.all() if task.action.type == "notify"}
    rung = [by_id[task_id] for task_id in dict.fromkeys(run.task_id for run in runs) if task_id in by_id]
    fitting = {task.id for task in matching(selector, rung, replace(request, focus=()), knowledge).tasks}
    task = next((task for task in rung if task.id in fitting), None)
    if task is None:
        return (
            None
            if selector.is_described and not request.sentence.find("snooze")
            else Tell(text=request.say("ask.nothing_to_snooze"), intent="ask")
        )
    said = clauses(phrases) if phrases else [When(delay=int((length or _SNOOZE).total_seconds()))]
    timing = timing_from(request, said, rest)
    if task.is_one_shot and timing.trigger:
        return Edit(patches={task.id: {"trigger": timing.trigger.model_dump(mode="json")}})
    again = timing.save(request, task.action)
    return again.model_copy(update={"spec": again.spec.model_copy(update={"channel": task.channel})})


def read_as_run_now(request: Request, knowledge: Knowledge) -> Step | None:
    """ "Back up my photos now" means the task that does so, if there is one."""
    sentence = request.sentence.trim()
    if sentence.find("[ⓅⓇⓊⒸ].*[ⓅⓇⓊⒸ]|\\bto\\b|到") or not sentence.find(
        r"^(?:back ?up|check)\b|^(?:现在|立[即刻]|马上).*(?:备份|检查)"
    ):
        return None
    is_now = [phrase.when for phrase in find_phrases(sentence)] == [When(immediately=True)]
    match = matching(selector_of(sentence.drop(ORDER_FILLER)), live(knowledge), request, knowledge)
    return run_now(request, knowledge, sentence) if is_now and match.tasks and not match.is_loose else None


def run_now(request: Request, knowledge: Knowledge, rest: Sentence) -> Step | None:
    phrases = find_phrases(rest)
    is_later = any(not p.when.immediately and not describes_task(rest, p) for p in phrases)
    if is_later or rest.find(r"[ⒸⓆ]|[ⓅⓇ].*[ⓅⓇ]|^[¦ ]*(?:an?|Ⓟ)\b|^[¦ ]*Ⓟ|\b(?:if|when|whenever)\b|如果|就"):
        return None
    selector = selector_of(rest.drop(rf"\bnow\b|现在|{_FAILED}").drop(ORDER_FILLER))
    is_weak_verb = request.sentence.find(r"^(?:start|do|fire|try|launch)\b")
    pool = live(knowledge)
    if rest.find(_FAILED):
        pool = [t for t in knowledge.tasks.all() if set(knowledge.runs.recent_statuses(t.id, 1)) & set(FAILURES)]
    elif not matching(selector, pool, request, knowledge).tasks:
        pool = [task for task in knowledge.tasks.all() if task.status in ("completed", "failed")]
    found = matching(selector, pool, request, knowledge)
    if selector.is_empty and not selector.has_pronoun and not phrases and not request.sentence.find("retry|re-?run|重"):
        return None
    if is_weak_verb and (not found.tasks or found.is_loose or not (selector.has_noun or phrases)):
        return None
    if (
        not selector.has_noun
        and selector.is_described
        and not any(coverage(selector.words.text, task.title) == 1 for task in found.tasks)
    ):
        return None  # "run the vacuum"
    if selector.kinds == ("command",) and not found.tasks:
        return None  # perhaps a script of Home Assistant's
    if not (chosen := targets(selector, pool, request, knowledge)):
        return None
    tasks, is_loose = chosen
    is_guarded = any(knowledge.devices.needs_yes(task.action) for task in tasks)
    return Start(task_ids=[task.id for task in tasks], confirm=is_loose or is_guarded or len(tasks) > 1)
