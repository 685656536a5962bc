"""Orders about existing tasks: cancel, pause, resume, skip, snooze, end, run now, and undo."""

from dataclasses import replace

from agent.chat import mood
from agent.chat.knowledge import Knowledge
from agent.chat.readers.pauses import Patch, split_span, status_patch
from agent.chat.readers.picking import TASK_NOUN, matching, selector_of
from agent.chat.readers.reruns import read_as_run_now, run_now, snooze
from agent.chat.readers.targets import ORDER_FILLER, NoSuchTaskError, edit, end_on, live, targets
from agent.chat.request import Request
from agent.chat.steps import Edit, Step, Tell, Undo
from agent.chat.timing import question_about
from agent.core.task import Task
from agent.language.sentence import Sentence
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
    "resume": r"resume|un-?pause|re-?enable|reactivate|continue|enable"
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
_THIS_ONCE = r"\b(?:the )?(?:next|this) (?:one|run|time)\b|\bonce\b|[这下本]一?次"


def read(request: Request, knowledge: Knowledge) -> Step | None:
    sentence = request.sentence.trim()
    if sentence.find(UNDO):
        return Undo(memory_id=request.just_remembered)
    verb, rest = _verb(sentence)
    if verb is None:
        return _as_end_date(request, knowledge) or read_as_run_now(request, knowledge)
    if verb == "snooze":
        return snooze(request, knowledge, rest)
    if verb == "run":
        return run_now(request, knowledge, rest)
    return _control(verb, rest, request, knowledge)


def read_refusal(request: Request, knowledge: Knowledge) -> Step | None:
    """ "Don't remind me about the bins any more" cancels a task if there is one, and otherwise creates none."""
    rest = request.sentence.drop(
        r"\b(?:(?:i|you) )?(?:don'?t|do not|never|no longer|no more|no need (?:to|for)|need(?:n't)?(?: to)?|want"
        r"|from now on)\b|不要|不用|不必|不需要|不想|无需|不再|别|^我"
    )
    if not rest.find(TASK_NOUN):
        return None
    try:
        step = _control("pause" if rest.find(r"先|暂时|for now") else "cancel", rest, request, knowledge)
    except NoSuchTaskError:
        return Tell(text=request.say("receipt.not_set"), intent="chat")
    is_firm = request.sentence.find(r"any ?more|no longer|no more|再|了[.!]?$") and not rest.find("[ⓅⓇⓊ]")
    if isinstance(step, Edit) and not is_firm:
        step.confirm |= any(patch.get("status") == "cancelled" for patch in step.patches.values())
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
        mood.without_times(before).drop(ORDER_FILLER).trim(leading="我[想要]+|从"),
        mood.without_times(after),
    )
    if after.find("^过|(?<![计定小暂按准])时(?![间器候])|就|如果"):
        return False
    has_object = before.find(f"(?:{TASK_NOUN}|它|[这那]个)[¦都也]*$") and not before.find(
        "提醒我(?!.*的)|如果|要是|当|设[置定](?!.*的)"
    )
    return not before or bool(
        has_object and not after.drop(ORDER_FILLER).drop("到") and not mood.is_talk(before.drop("我的?|刚才"))
    )


def _control(verb: str, rest: Sentence, request: Request, knowledge: Knowledge) -> Step | None:
    rest, only_once = rest.drop(_THIS_ONCE), bool(rest.find(_THIS_ONCE))
    span, rest = split_span(verb, rest, request)
    selector = selector_of(rest.drop(ORDER_FILLER))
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
            return status_patch("skip" if only_once else verb, task, span, selector.when, request, knowledge)
        except TimeError as error:
            raise question_about(request, error) from error

    step = edit(chosen, patch_for, request, confirm=is_bulk)
    may_mean_one_run = selector.when.names_day and not selector.when.recurs
    step.confirm |= may_mean_one_run and any(
        step.patches[task.id].get("status") in ("cancelled", "deleted") and not task.is_one_shot for task in chosen[0]
    )
    return step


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
