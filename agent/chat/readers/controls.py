"""Orders about existing tasks: cancel, pause, resume, skip, snooze, end, run now, and undo."""

from dataclasses import replace
from datetime import datetime

from agent.chat import mood
from agent.chat.knowledge import Knowledge
from agent.chat.readers.backups import FOREVER
from agent.chat.readers.pauses import Patch, skip_next, split_span, status_patch
from agent.chat.readers.picking import TASK_NOUN, Selector, matching, selector_of
from agent.chat.readers.reruns import read_as_run_now, run_now, snooze
from agent.chat.readers.targets import ORDER_FILLER, NoSuchTaskError, edit, end_on, live, targets
from agent.chat.request import Request
from agent.chat.steps import Edit, Step, Tell, Undo
from agent.chat.timing import question_about
from agent.core.errors import HearthError
from agent.core.task import Task
from agent.language.calendar_words import UNIT_EN
from agent.language.numbers import WHOLE, whole
from agent.language.sentence import Sentence
from agent.language.times.durations import DURATION
from agent.language.times.hours import TimeError
from agent.language.times.phrases import clauses, find_phrases, without_phrases
from agent.language.times.when import When

UNDO = (
    r"^(?:(?:no|oops|sorry),? )*(?:undo|revert|roll ?back|take (?:that|it) back"
    r"|(?:change|put|switch) (?:it|that) back|scratch that)"
    r"(?: (?:that|it|this|the|my|last|previous|change|edit|one|action|step|what i just (?:did|said)))*$"
    r"|^(?:不对,?|算了,?)?(?:撤[销回消]|还原|回滚|改回[去来]|恢复(?=原|刚))"
    r"(?:一下|原[样状]|刚[才刚]的?|上一?[步次个]的?|那个|这个|操作|修改|改动|更改)*$"
)
_OPENING = r"(?:(?:i(?:'d| would)? (?:want|need|like) to|you can|no,|temporarily) )*"
_ENGLISH = {
    "resume": r"resume|un-?pause|un-?skip|bring back|re-?enable|reactivate|continue|enable"
    r"|(?:turn|switch) (?:back )?on\b(?=.* again| the| my)"
    r"|(?:turn|switch|put)(?= .* back on\b)|(?:re)?start(?= .* again$)",
    "skip": r"skip|miss out",
    "snooze": r"snooze|(?:remind me|ask me)(?= again\b)",
    "pause": r"pause|suspend|hold off(?: on)?|put(?= .* on hold\b)|mute|silence|freeze",
    "off": r"disable|deactivate|(?:turn|switch|shut) off|(?:turn|switch|shut)(?= .* off\b)"
    r"|stop(?! (?:remind|watch|monitor|check|back|wak|sync|runn|send|tell)\w*ing)|halt",
    "cancel": r"cancel|call off|stop|end|quit|dismiss|kill|abort|unschedule"
    r"|forget(?: about)?(?= .*\b(?:reminder|alarm|timer|task)s?\b)",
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
_REASON = r"^(?:i'?m|we're|i'll be) (?:away|back|home|off|on (?:holiday|vacation)|travell?ing)\b"
_THIS_ONCE = r"\b(?:the )?(?:next|this) (?:one|run|time)\b|\bonce\b|[这下本]一?次"
_SO_MANY = (
    rf"\b(?:the )?next ({WHOLE})\b(?! (?:{UNIT_EN}))(?: (?:runs|times|ones))?|(?:接下来的?|[下后]面?)?({WHOLE})次"
)
_MOST_SKIPPED = 1000
_EXCEPT = r"\b(?:except(?: for)?|but not|but|apart from|other than) (.+)|除了?(.+?)(?:[之以]?外,?|,|(?=其[他它余]))"
_NOT_THE_TASK = (
    r"\b(?:old(?:er|est)?|last|latest|versions?|cop(?:y|ies)|snapshots?|files?|data)\b|[旧老]的?备份|版本|快照|文件"
    r"|上一?次"
)


def read(request: Request, knowledge: Knowledge) -> Step | None:
    sentence = request.sentence.trim()
    if sentence.find(UNDO):
        if request.nothing_to_undo:
            return Tell(text=request.say(f"receipt.{request.nothing_to_undo}"), intent="chat")
        return Undo(memory_id=request.just_remembered)
    verb, rest = _verb(sentence.drop(_REASON))
    if verb is None:
        return _as_end_date(request, knowledge) or read_as_run_now(request, knowledge)
    if verb == "delete" and sentence.find(FOREVER):
        return None  # a correction
    if verb == "snooze":
        return snooze(request, knowledge, rest)
    if verb == "run":
        return run_now(request, knowledge, rest)
    return _control(verb, rest, request, knowledge)


def read_refusal(request: Request, knowledge: Knowledge) -> Step | None:
    """ "Don't remind me about the bins any more" cancels a task if there is one, and otherwise creates none."""
    rest = request.sentence.drop(
        r"\b(?:(?:i|you) )?(?:don'?t|do not|never|no longer|no need (?:to|for)|no(?: more)?|need(?:n't)?(?: to)?|want"
        r"|from now on)\b|不要|不用|不必|不需要|不想|无需|不再|别|^我"
    )
    verb, _ = _verb(rest.trim())
    if verb == "skip":
        return _control("resume", rest.drop(r"\bskip\b|跳过|\bafter all\b"), request, knowledge)
    if verb not in (None, "run") and (rest.find(TASK_NOUN) or request.focus):
        return Tell(text=request.say("receipt.offer_declined"), intent="chat")  # "don't cancel it"
    if not rest.find(TASK_NOUN):
        return None
    try:
        step = _control("pause" if rest.find(r"先|暂时|for now") else "cancel", rest, request, knowledge)
    except NoSuchTaskError:
        return Tell(text=request.say("receipt.not_set"), intent="chat")
    is_firm = request.sentence.find(r"any ?more|no longer|no more|再|了[.!]?$") and not rest.find("[ⓅⓇⓊ]")
    if isinstance(step, Edit) and not is_firm:
        step.confirm |= any(patch.get("status") == "cancelled" or "trigger" in patch for patch in step.patches.values())
    return step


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
    before, after = (
        mood.without_times(before.drop(_EXCEPT)).drop(ORDER_FILLER).trim(leading="我[想要]+|从"),
        mood.without_times(after),
    )
    if after.find("^过|(?<![计定小暂按准])时(?![间器候])|就|如果"):
        return False
    has_object = before.find(f"(?:{TASK_NOUN}|它|[这那]个)[¦都也]*$") and not before.find(
        "提醒我(?!.*的)|如果|要是|当|设[置定](?!.*的)"
    )
    after = after.drop(f"{DURATION}|^到.*")
    return not before or bool(
        has_object and not after.drop(ORDER_FILLER) and not mood.is_talk(before.drop("我的?|刚才|其他"))
    )


def _control(verb: str, rest: Sentence, request: Request, knowledge: Knowledge) -> Step | None:
    count, rest = _runs_to_skip(verb, rest)
    span, rest = split_span(verb, rest, request)
    spared, rest = _spared(rest, request, knowledge)
    selector = selector_of(rest.drop(ORDER_FILLER))
    if verb == "off" and not selector.has_noun and (selector.is_described or selector.is_all):
        return None  # "turn off the lamp"
    is_bare = selector.is_empty and not selector.has_pronoun and span == When() and not count
    if is_bare and verb not in ("pause", "resume", "skip") and not (request.focus and verb in ("cancel", "delete")):
        return None  # "stop"
    if is_bare and request.sentence.find("^(?:continue|继续)$"):
        return None
    if verb == "delete" and selector.kinds == ("backup",) and rest.find(_NOT_THE_TASK):
        raise HearthError(request.say("ask.not_the_copies"))
    pool = [task for task in _pool(verb, selector, request, knowledge) if task not in spared]
    if not (chosen := targets(selector, pool, request, knowledge)):
        return None

    def patch_for(task: Task) -> Patch:
        try:
            if count and span == When() and verb != "resume":
                return skip_next(task, count, request, knowledge)
            return status_patch(verb, task, span, selector.when, request, knowledge)
        except TimeError as error:
            raise question_about(request, error) from error

    step = edit(chosen, patch_for, request)
    step.confirm |= any(_is_drastic(verb, selector, task, step, request.now) for task in chosen[0])
    return step


def _runs_to_skip(verb: str, rest: Sentence) -> tuple[int, Sentence]:
    if verb == "skip" and (many := rest.find(_SO_MANY)):
        return min(whole(many[1] or many[2]), _MOST_SKIPPED), rest.without(*many.span()).drop(r"(?<=[a-z]{4})s$")
    return bool(rest.find(_THIS_ONCE)), rest.drop(_THIS_ONCE)


def _spared(rest: Sentence, request: Request, knowledge: Knowledge) -> tuple[list[Task], Sentence]:
    """The tasks after an "except"."""
    if not (exception := rest.find(_EXCEPT)):
        return [], rest
    selector = selector_of(rest.slice(*exception.span(exception.lastindex or 0)))
    spared = targets(replace(selector, is_all=True), live(knowledge), replace(request, focus=()), knowledge)
    if not spared or not (selector.is_described or selector.has_noun):
        raise NoSuchTaskError(request.say("ask.no_such_task"))
    return spared[0], rest.without(*exception.span())


def _pool(verb: str, selector: Selector, request: Request, knowledge: Knowledge) -> list[Task]:
    """The tasks that the verb most likely means."""
    pool = live(knowledge)
    if verb in ("delete", "resume") and not matching(selector, pool, request, knowledge).tasks:
        pool = [task for task in knowledge.tasks.all() if verb == "delete" or task.status == "cancelled"]
    elif verb == "resume":
        resting = (t for t in pool if t.status == "paused" or (t.paused_until and t.paused_until > request.now))
        pool = matching(replace(selector, is_all=True), list(resting), request, knowledge).tasks or pool
    elif verb in ("pause", "skip") and selector.is_empty and not request.focus:
        pool = [task for task in pool if task.status == "active" and not task.is_one_shot] or pool
    if selector.is_all and not selector.is_described:
        pool = [task for task in pool if request.caller.may_manage(task.action)] or pool
    return pool


def _is_drastic(verb: str, selector: Selector, task: Task, step: Edit, now: datetime) -> bool:
    """Whether the words could have meant less, or something else: one Friday, or the photos and not their backup."""
    patch = step.patches[task.id]
    if verb in ("off", "cancel", "delete") and (len(step.patches) > 1 or selector.is_all):
        return True
    if patch.get("paused_until") and task.paused_from:
        return task.paused_from > now  # it would take that pause's place
    if "trigger" in patch:
        return verb != "delete" and selector.when.names_day
    if patch.get("status") not in ("cancelled", "deleted", "paused") or task.is_one_shot:
        return False
    is_unnamed = selector.is_described and not selector.has_noun and task.action.type != "notify"
    return selector.when.names_day or (verb == "delete" and is_unnamed)


def _as_end_date(request: Request, knowledge: Knowledge) -> Step | None:
    """As in "only until March 1" and 照片备份到三月底为止."""
    sentence = request.sentence.trim()
    phrases = find_phrases(sentence)
    when = sum(clauses(phrases), When())
    if not when.end or replace(when, end=None) != When() or sentence.find("remind me|提醒我|[ⓅⓇⓊⒸ]"):
        return None
    rest = without_phrases(sentence, phrases).drop(
        rf"\b(?:only|just|keep|going|should|but|make|let)\b|只|就|做|运行|持续|{ORDER_FILLER}"
    )
    selector = selector_of(rest, with_times=False)
    if (selector.is_described and not selector.has_noun) or not (
        chosen := targets(selector, live(knowledge), request, knowledge)
    ):
        return None
    return end_on(when.end, chosen, request)
