"""Questions that the rows answer: what is scheduled, how runs went, and what a log says."""

from dataclasses import replace

from agent.chat.knowledge import Knowledge
from agent.chat.readers.history import MOST_LINES, QUESTION_FILLER, answer_history, listing, question_selector
from agent.chat.readers.picking import TASK_NOUN, matching, selector_of
from agent.chat.readers.watched import log_target
from agent.chat.receipts import Receipts
from agent.chat.request import Request
from agent.chat.steps import ShowLogs, Step, Tell
from agent.language.describe import describe_duration
from agent.language.sentence import Sentence
from agent.language.times.phrases import find_phrases
from agent.language.times.when import When

_SHOW = (
    r"^(?:list|show|display|read(?: out)?|view|see|play|tell me(?: about)?"
    r"|give me(?= (?:a list|the list|my|all|the status))|let me (?:know|see)"
    r"|(?:just to |i'd like to (?:just )?)?confirm|check(?= (?:whether|if) (?:i|my)\b"
    r"| my (?:alarm|reminder|timer|task|schedule)))\b(?! (?:me )?(?:if|when) (?!my|the (?:last|next)|i\b))"
    r"|\bstatus$|^(?:给我)?(?:显示|列[出举一]|查[看询]|查一?下|看[看一下]+|读|念|说[说一下]+|告诉我|给我看)|状态$|列表$"
)
_GENERAL = (
    r"^how (?:do|does|can|could|should|would|to)\b|\b(?:best|difference|good|better|should i|recommend|strategy|mean"
    r"|means|explain|worth|safe)\b|^(?:what(?:'s| is)) an?\b|^can (?:i|you)\b"
    r"|怎么(?!样|触发|回事|没|又|失败)|如何(?!\??$)|什么是|是什么意思|区别|最好|推荐|建议|应该|策略|原理|能不能|可以"
    r"|支持"
)
_NEGATED = r"^(?:what|which)\b.*(?:\bnot|n't) (?:scheduled|fail)|哪些.*没有?(?:失败|安排)"
_LOGS = r"\b(?:logs?|journal)\b|日志"
_HISTORY = (
    r"\b(?:did|was|were|has|have)\b.*\b(?:work(?:ed)?|succe\w+|fail\w*|run|ran|go|gone|finish\w*|complete\w*"
    r"|ok(?:ay)?|happen\w*|take|fired?|trigger\w*|backed up|down|done|fine)\b"
    r"|\b(?:fail(?:ed|ing|ures?|s)?|went wrong|any (?:trouble|problems?|issues)|ran|succeeded|results?|history"
    r"|how(?:'s| is| are) .* (?:doing|going)"
    r"|(?:is|are) .* (?:working|ok|okay|healthy|running)|last (?:run|backup|check)|status of)\b"
    r"|成功|失败|[出报]过?错|出过?问题|结果|[上前]一?次|最近一次|跑[了过完得]|(?:运行|执行|备份)[了过完得]|完成了|触发[了过]"
    r"|正常吗|怎么样|顺利|(?:运行|执行)(?:记录|情况|历史)"
)
_AGENDA = (
    r"\b(?:scheduled?|planned|coming up|upcoming|agenda|paused|set up|ask(?:ed)? you to do"
    r"|(?:are|will) you (?:do|doing|watching|monitoring|checking|running)"
    r"|what(?:'s| is) (?:on|left|next|due)\b(?= for|$|\?| today| tom)|what runs|what do i have)\b"
    r"|\b(?:anything|something|what(?:'s| is)) (?:is )?(?:set|lined up)\b"
    r"|(?:让|叫)你做|有(?:什么|啥|哪些)(?:事|要做)|要做(?:什么|啥|哪些)"
)
_ABOUT_OWN = (
    r"\b(?:reminders?|alarms?|timers?|next|(?:when|where)\b.* (?:my|the))\b|提醒|闹钟|计时器|下一?次|什么时候|几点|到哪"
)
_PAUSED = "paused|暂停"
_CLOCK = (
    r"^(?:what(?:'s|s| is) the (?:time|date|day)|what (?:time|day|date) is it"
    r"|(?:tell|show) me (?:the time|what time it is)|what(?:'s| is) today's date)(?: now| today| right now)?[?.!]*$"
    r"|^(?:现在(?:是)?几点钟?了?|今天是?(?:几号|星期几|周几|几月几[号日]))[?.]*$"
)


def asks_to_see(sentence: Sentence) -> bool:
    """As "list my tasks" does, and "tell me if the disk fills up" does not."""
    is_watch = sentence.find(r"[ⓅⓊ].*(?:\b(?:if|when|every)\b|如果|就|每)|(?:\b(?:if|when|every)\b|如果|每).*[ⓅⓊ]")
    return (
        bool(sentence.find(_SHOW))
        and not is_watch
        and not any(p.when.recurs and p.when.clocks for p in find_phrases(sentence))
    )


def read(request: Request, knowledge: Knowledge) -> Step | None:
    sentence, receipts = request.sentence, Receipts(knowledge, request.language, request.now)
    if sentence.find(_CLOCK):
        return Tell(text=request.say("answer.now", moment=receipts.moment(request.now, with_zone=True)))
    if sentence.find(f"{_GENERAL}|{_NEGATED}"):
        return None
    if sentence.find(_HISTORY) and not sentence.find(r"\b(?:set|scheduled|ask|asked)\b|设[置了]|下一?次"):
        return answer_history(request, knowledge, receipts)
    return _schedule(request, knowledge, receipts)


def read_logs(request: Request, knowledge: Knowledge) -> Step | None:
    sentence = request.sentence.trim()
    is_look = sentence.find(
        rf"{_SHOW}|^(?:check|get|look at|pull up|open|any|are there|what(?:'s| is| do| does)?)\b|^查|^检查|有没有"
        r"|有什么"
    )
    is_later = sentence.find(r"\b(?:if|when|whenever)\b|如果|就") or any(
        p.when.recurs or p.when.clocks for p in find_phrases(sentence)
    )
    if (
        not is_look
        or is_later
        or sentence.find(_GENERAL)
        or not (sentence.find(_LOGS) or sentence.find(r"errors in Ⓟ|Ⓟ.*(?:报错|错误)"))
    ):
        return None
    if target := log_target(sentence):
        return ShowLogs(target=target[0])
    words = sentence.drop(
        rf"{_SHOW}|{_LOGS}|{QUESTION_FILLER}|\b(?:me|the|my|of|for|from|in|at|check|look|pull|open|are|is|s|do|does"
        r"|say|latest|last)\b|检查|错误|报错|[的我]"
    ).trim()
    tasks = matching(selector_of(words, with_times=False), knowledge.tasks.all(), request, knowledge)
    if words.find(TASK_NOUN) and len(tasks.tasks) == 1:
        return ShowLogs(target=tasks.tasks[0].id)
    return ShowLogs(target=words.text) if words.find(r"^[a-z\d][\w.-]*$") and not words.find(TASK_NOUN) else None


def _schedule(request: Request, knowledge: Knowledge, receipts: Receipts) -> Step | None:
    sentence = request.sentence
    selector = question_selector(sentence.drop(r"\b(?:wake up time|set for|is set)\b"))
    is_agenda = bool(sentence.find(_AGENDA)) and not selector.is_described
    is_about_focus = (
        selector.has_pronoun
        and bool(request.focus)
        and not selector.is_described
        and bool(sentence.find(r"^when|\bnext\b|时候|下一?次"))
    )
    asks_when = selector.is_described and bool(sentence.find(r"^when(?:'s| is| do i)\b|什么时候|几点"))
    if not (selector.has_noun or is_agenda or is_about_focus or asks_when):
        return None
    tasks = [
        task
        for task in knowledge.tasks.all()
        if task.is_live and (task.status == "paused" or task.is_resting(request.now) or not sentence.find(_PAUSED))
    ]
    found = matching(selector, tasks, request if selector.has_pronoun else replace(request, focus=()), knowledge)
    is_about_own = selector.has_noun and sentence.find(_ABOUT_OWN)
    if selector.is_described and (not found.tasks or found.is_loose) and not is_about_own:
        return None
    is_filtered = (
        selector.is_described
        or selector.kinds
        or selector.when != When()
        or selector.position
        or sentence.find(_PAUSED)
    )
    if not found.tasks:
        return Tell(text=request.say("answer.no_matching" if is_filtered or tasks else "answer.no_tasks"))
    about = [task.id for task in found.tasks]
    if len(found.tasks) == 1:
        task = found.tasks[0]
        left = task.next_run_at and (task.next_run_at - request.now).total_seconds()
        soon = (
            request.say(
                "answer.time_left", length=describe_duration(left if left < 600 else left // 60 * 60, request.language)
            )
            if left and 0 < left < 86400
            else None
        )
        return Tell(
            text=receipts.join(request.say("answer.one_task", task=receipts.line(task)), receipts.next_run(task), soon),
            about=about,
        )
    heading = request.say("answer.matching" if is_filtered else "answer.tasks", count=len(found.tasks))
    return Tell(
        text=listing(heading, [receipts.line(task) for task in found.tasks[:MOST_LINES]], len(found.tasks), request),
        about=about,
    )
