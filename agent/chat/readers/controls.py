"""Orders about existing tasks: cancel, pause, resume, skip, snooze, end, run now, and undo."""

from collections.abc import Callable
from dataclasses import replace
from datetime import timedelta
from typing import Any

from agent.chat import mood
from agent.chat.knowledge import Knowledge
from agent.chat.readers.picking import TASK_NOUN, Selector, matching, one_of, runs_within, selector_of
from agent.chat.receipts import Receipts
from agent.chat.request import Request
from agent.chat.steps import Edit, Start, Step, Tell, Undo
from agent.chat.timing import answered, question_about, timing_from
from agent.core.errors import HearthError
from agent.core.task import Task
from agent.language.sentence import Sentence
from agent.language.terms import coverage
from agent.language.times import days
from agent.language.times.compose import end_of, start_of
from agent.language.times.hours import TimeError
from agent.language.times.phrases import clauses, find_duration, find_phrases, without_phrases
from agent.language.times.when import When

UNDO = (
    r"^(?:(?:no|oops|sorry),? )*(?:undo|revert|roll ?back|take (?:that|it) back|(?:change|put|switch) (?:it|that) back|scratch that)"
    r"(?: (?:that|it|this|the|my|last|previous|change|edit|one|action|step|what i just (?:did|said)))*$"
    r"|^(?:不对,?|算了,?)?(?:撤[销回消]|还原|回滚|改回[去来]|恢复(?=原|刚))(?:一下|原[样状]|刚[才刚]的?|上一?[步次个]的?|那个|这个|操作|修改|改动|更改)*$"
)
_OPENING = r"(?:(?:i(?:'d| would)? (?:want|need|like) to|you can|no,|temporarily) )*"
_ENGLISH = {
    "resume": r"resume|un-?pause|re-?enable|reactivate|continue|enable|(?:turn|switch) (?:back )?on\b(?=.* again| the| my)|(?:turn|switch|put)(?= .* back on\b)|(?:re)?start(?= .* again$)",
    "skip": r"skip|miss out",
    "snooze": r"snooze|(?:remind me|ask me)(?= again\b)",
    "pause": r"pause|suspend|hold off(?: on)?|put(?= .* on hold\b)|mute|silence|freeze",
    "off": r"disable|deactivate|(?:turn|switch|shut) off|(?:turn|switch|shut)(?= .* off\b)|stop(?! (?:remind|watch|monitor|check|back|wak|sync|runn|send|tell)\w*ing)|halt",
    "cancel": r"cancel|call off|stop|end|quit|dismiss|kill|abort|unschedule|forget(?: about)?(?= .*\b(?:reminder|alarm|timer|task)s?\b)",
    "delete": r"delete|remove|erase|clear|drop|scrap|discard|get rid of|wipe",
    "run": r"re-?run|retry|run|start|trigger|execute|kick off|launch|do|fire|try(?= .*again)",
}
_CHINESE = {
    "resume": "恢复|继续|重新(?:启用|开启|开始|打开)|启用|取消暂停",
    "skip": "跳过|略过",
    "snooze": "贪睡|稍后再?提醒我?|再提醒我(?:一[下次遍])?$|再睡|再响",
    "pause": "暂停|暂时?停[止用掉]?|先停[一下掉]*|停一[下停]|暂缓",
    "off": "停用|禁用|关[掉闭了]|停[止掉了]",
    "cancel": "取消|撤[销掉]|终止|结束",
    "delete": "删[除掉了]|移除|清[除空]|去掉",
    "run": "重[跑试]|(?:重新|再)?(?:运行|执行|跑)|触发",
}
_FILLER = r"\b(?:back on|on hold|off|again|once more|right away|for now|me|doing|running|run|the next run|time|for a while|instead|with)\b|一[下次遍]|[先请把将给掉了吧]|暂时|手动"
_THIS_ONCE = r"\b(?:the )?(?:next|this) (?:one|run|time)\b|\bonce\b|[这下本]一?次"
_SNOOZE = timedelta(minutes=10)
_SNOOZABLE = timedelta(hours=1)

Patch = dict[str, Any]


def read(request: Request, knowledge: Knowledge) -> Step | None:
    sentence = request.sentence.trim()
    if sentence.find(UNDO):
        return Undo(memory_id=request.just_remembered)
    verb, rest = _verb(sentence)
    if verb is None:
        return _as_end_date(request, knowledge) or _as_run_now(request, knowledge)
    if verb == "snooze":
        return snooze(request, knowledge, rest)
    if verb == "run":
        return _run(request, knowledge, rest)
    return _control(verb, rest, request, knowledge)


def read_refusal(request: Request, knowledge: Knowledge) -> Step | None:
    """ "Don't remind me about the bins any more" cancels a task if there is one, and otherwise creates none."""
    rest = request.sentence.drop(
        r"\b(?:(?:i|you) )?(?:don'?t|do not|never|no longer|no more|no need (?:to|for)|need(?:n't)?(?: to)?|want|from now on)\b|不要|不用|不必|不需要|不想|无需|不再|别|^我"
    )
    if not rest.find(TASK_NOUN):
        return None
    try:
        step = _control("cancel", rest, request, knowledge)
    except NoSuchTaskError:
        return Tell(text=request.say("receipt.not_set"), intent="chat")
    is_firm = request.sentence.find(r"any ?more|no longer|no more|再|了[.!]?$") and not rest.find("[ⓅⓇⓊ]")
    return step.model_copy(update={"confirm": True}) if isinstance(step, Edit) and not is_firm else step


class NoSuchTaskError(HearthError):
    pass


def targets(
    selector: Selector, tasks: list[Task], request: Request, knowledge: Knowledge
) -> tuple[list[Task], bool] | None:
    """The tasks meant, and whether to confirm. None if the words seem not to be about a task at all."""
    match = matching(selector, tasks, request, knowledge)
    is_about_tasks = selector.has_noun or not selector.is_described
    if not match.tasks or (match.is_loose and not is_about_tasks):
        if not is_about_tasks and not selector.words.find(r"\b(?:meeting|appointment|party|date)s?\b|会议|预约"):
            return None
        raise NoSuchTaskError(request.say("ask.no_such_task"))
    chosen = match.tasks if selector.is_all else one_of(match.tasks, request, knowledge)
    # After talk with the assistant, "delete it" may be about a poem.
    return chosen, match.is_loose or (request.follows_talk and selector.is_empty)


def edit(
    chosen: tuple[list[Task], bool], patch_for: Callable[[Task], Patch], request: Request, *, confirm: bool = False
) -> Edit:
    tasks, is_loose = chosen
    doubts = [request.say("ask.closest")] if is_loose else []
    return Edit(patches={task.id: patch_for(task) for task in tasks}, confirm=confirm or is_loose, doubts=doubts)


def live(knowledge: Knowledge) -> list[Task]:
    return [task for task in knowledge.tasks.all() if task.is_live]


def snooze(request: Request, knowledge: Knowledge, rest: Sentence) -> Step | None:
    """Have the reminder that last went off come again."""
    phrases = find_phrases(rest)
    length, words = (None, without_phrases(rest, phrases)) if phrases else find_duration(rest) or (None, rest)
    selector = selector_of(words.drop(_FILLER), with_times=False)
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


def _verb(sentence: Sentence) -> tuple[str | None, Sentence]:
    phrases = find_phrases(sentence)
    frame = without_phrases(sentence, phrases)
    for verb in _ENGLISH:
        if frame.find(rf"^[¦, ]*{_OPENING}(?:{_ENGLISH[verb]})\b") and (
            cue := sentence.find(rf"{_OPENING}\b(?:{_ENGLISH[verb]})\b")
        ):
            return verb, sentence.without(*cue.span())
        cue = sentence.find(f"(?:{_CHINESE[verb]})")
        is_time_word = cue and any(phrase.start <= cue.start() < phrase.end for phrase in phrases)
        if cue and not is_time_word and _is_chinese_order(sentence.slice(0, cue.start()), sentence.slice(cue.end())):
            return verb, sentence.without(*cue.span())
    return None, sentence


def _is_chinese_order(before: Sentence, after: Sentence) -> bool:
    """The verb opens the sentence (取消闹钟), or follows its object and ends it (把闹钟取消)."""
    before, after = mood.without_times(before).drop(_FILLER).trim(leading="我[想要]+|从"), mood.without_times(after)
    if after.find("^过|(?<![计定小暂按准])时(?![间器候])|就|如果"):
        return False
    has_object = before.find(f"(?:{TASK_NOUN}|它|[这那]个)[¦都也]*$") and not before.find(
        "提醒我(?!.*的)|如果|要是|当|设[置定](?!.*的)"
    )
    return not before or bool(
        has_object and not after.drop(_FILLER).drop("到") and not mood.is_talk(before.drop("我的?|刚才"))
    )


def _control(verb: str, rest: Sentence, request: Request, knowledge: Knowledge) -> Step | None:
    rest, only_once = rest.drop(_THIS_ONCE), bool(rest.find(_THIS_ONCE))
    span, rest = _span(verb, rest, request)
    selector = selector_of(rest.drop(_FILLER))
    if verb == "off" and selector.is_described and not selector.has_noun:
        return None  # "turn off the lamp"
    if not selector.has_noun and selector.is_all and verb == "off":
        return None
    is_bare = selector.is_empty and not selector.has_pronoun and span == When() and not only_once
    if is_bare and not request.sentence.find(r"pause|resume|skip|暂停|恢复|跳过"):
        return None  # "stop", "continue"
    pool = live(knowledge)
    if verb == "resume":
        pool = [
            task for task in pool if task.status == "paused" or (task.paused_until and task.paused_until > request.now)
        ] or pool
    elif verb == "delete" and not matching(selector, pool, request, knowledge).tasks:
        pool = knowledge.tasks.all()
    elif verb in ("pause", "skip") and selector.is_empty and not request.focus:
        pool = [task for task in pool if task.status == "active" and not task.is_one_shot] or pool
    if selector.is_all and not selector.is_described:
        pool = [task for task in pool if request.caller.may_manage(task.action)] or pool
    if not (chosen := targets(selector, pool, request, knowledge)):
        return None
    is_bulk = verb in ("off", "cancel", "delete") and (len(chosen[0]) > 1 or selector.is_all)

    def patch_for(task: Task) -> Patch:
        try:
            return _patch("skip" if only_once else verb, task, span, selector.when, request, knowledge)
        except TimeError as error:
            raise question_about(request, error) from error

    return edit(chosen, patch_for, request, confirm=is_bulk)


def _span(verb: str, rest: Sentence, request: Request) -> tuple[When, Sentence]:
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
    is_label = [
        p for p in phrases if p.when.recurs or (rest.slice(p.end).find(r"^(?:'s|的| [a-z])") and not p.when.end)
    ]
    spans = [p for p in phrases if verb == "skip" and not p.when.recurs] or [
        p for p in phrases if p.when.end or (verb in ("pause", "resume") and p not in is_label)
    ]
    if spans:
        return answered(request, clauses(spans))[0], without_phrases(rest, spans)
    if verb in ("pause", "skip", "off") and not rest.find("timer|[计定]时器") and (found := find_duration(rest)):
        return When(lasting=int(found[0].total_seconds())), found[1]
    return When(), rest


def _patch(verb: str, task: Task, span: When, named: When, request: Request, knowledge: Knowledge) -> Patch:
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
        return {"paused_until": skipped[0] + timedelta(minutes=1)}
    day_words = span.end or (
        span
        if days.is_pinned(span) or len(span.weekdays) != 1
        else When(days_ahead=(skipped[0].date() - request.now.date()).days)
    )
    return {"paused_until": end_of(replace(day_words, repeats=False), request.now) + timedelta(seconds=1)}


def _as_end_date(request: Request, knowledge: Knowledge) -> Step | None:
    """As in "only until March 1" and 照片备份到三月底为止."""
    sentence = request.sentence.trim()
    phrases = find_phrases(sentence)
    when = sum(clauses(phrases), When())
    if not when.end or replace(when, end=None) != When() or sentence.find("remind me|提醒我|[ⓅⓇⓊⒸ]"):
        return None
    rest = without_phrases(sentence, phrases).drop(
        rf"\b(?:only|just|keep|going|should|but|make|let)\b|只|就|做|运行|持续|{_FILLER}"
    )
    selector = selector_of(rest, with_times=False)
    if (selector.is_described and not selector.has_noun) or not (
        chosen := targets(selector, live(knowledge), request, knowledge)
    ):
        return None
    return end_on(when.end, chosen, request)


def end_on(end: When, chosen: tuple[list[Task], bool], request: Request) -> Edit:
    try:
        until = end_of(answered(request, [end])[0], request.now)
        if until < request.now:
            raise TimeError("past")
    except TimeError as error:
        raise question_about(request, error) from error
    return edit(chosen, lambda _: {"until": until}, request)


def _as_run_now(request: Request, knowledge: Knowledge) -> Step | None:
    """ "Back up my photos now" means the task that does so, if there is one."""
    sentence = request.sentence.trim()
    if sentence.find("[ⓅⓇⓊⒸ].*[ⓅⓇⓊⒸ]|\\bto\\b|到") or not sentence.find(
        r"^(?:back ?up|check)\b|^(?:现在|立[即刻]|马上).*(?:备份|检查)"
    ):
        return None
    is_now = [phrase.when for phrase in find_phrases(sentence)] == [When(immediately=True)]
    match = matching(selector_of(sentence.drop(_FILLER)), live(knowledge), request, knowledge)
    return _run(request, knowledge, sentence) if is_now and match.tasks and not match.is_loose else None


def _run(request: Request, knowledge: Knowledge, rest: Sentence) -> Step | None:
    phrases = find_phrases(rest)
    is_later = any(not p.when.immediately and not rest.slice(p.end).find(r"^(?:'s|的| [a-z])") for p in phrases)
    if is_later or rest.find(r"[ⒸⓆ]|[ⓅⓇ].*[ⓅⓇ]|^[¦ ]*(?:an?|Ⓟ)\b|^[¦ ]*Ⓟ|\b(?:if|when|whenever)\b|如果|就"):
        return None
    selector = selector_of(rest.drop(r"\bnow\b|现在").drop(_FILLER))
    is_weak_verb = request.sentence.find(r"^(?:start|do|fire|try|launch)\b")
    pool = live(knowledge)
    if not matching(selector, pool, request, knowledge).tasks:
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
