"""Questions that the rows answer: what is scheduled, how runs went, and what a log says."""

from collections import Counter
from dataclasses import replace
from datetime import timedelta

from agent.chat.knowledge import Knowledge
from agent.chat.readers.checks import log_target
from agent.chat.readers.picking import TASK_NOUN, Selector, matching, selector_of
from agent.chat.receipts import Receipts
from agent.chat.request import Request
from agent.chat.steps import ShowLogs, Step, Tell
from agent.core.run import FAILURES, Run
from agent.core.secrets import redact
from agent.core.task import Task
from agent.language.describe import describe_duration
from agent.language.periods import Period, split_period
from agent.language.sentence import Sentence
from agent.language.times.phrases import find_phrases
from agent.language.times.when import When

_SHOW = (
    r"^(?:list|show|display|read(?: out)?|view|see|play|tell me(?: about)?|give me(?= (?:a list|the list|my|all|the status))|let me (?:know|see)|(?:just to |i'd like to (?:just )?)?confirm|check(?= (?:whether|if) (?:i|my)\b| my (?:alarm|reminder|timer|task|schedule)))\b(?! (?:me )?(?:if|when) (?!my|the (?:last|next)|i\b))"
    r"|\bstatus$|^(?:给我)?(?:显示|列[出举一]|查[看询]|查一?下|看[看一下]+|读|念|说[说一下]+|告诉我|给我看)|状态$|列表$"
)
_GENERAL = (
    r"^how (?:do|does|can|could|should|would|to)\b|\b(?:best|difference|good|better|should i|recommend|strategy|mean|means|explain|worth|safe)\b|^(?:what(?:'s| is)) an?\b|^can (?:i|you)\b"
    r"|怎么(?!样|回事|没|又|失败)|如何(?!\??$)|什么是|是什么意思|区别|最好|推荐|建议|应该|策略|原理|能不能|可以|支持"
)
_LOGS = r"\b(?:logs?|journal)\b|日志"
_HISTORY = (
    r"\b(?:did|was|were|has|have)\b.*\b(?:work(?:ed)?|succe\w+|fail\w*|run|ran|go|gone|finish\w*|complete\w*|ok(?:ay)?|happen\w*|take|backed up|down|done|fine)\b"
    r"|\b(?:fail(?:ed|ing|ures?|s)?|went wrong|ran|succeeded|results?|history|how(?:'s| is| are) .* (?:doing|going)|(?:is|are) .* (?:working|ok|okay|healthy|running)|last (?:run|backup|check)|status of)\b"
    r"|成功|失败|出错|出问题|结果|[上前]一?次|最近一次|跑[了过完得]|(?:运行|执行|备份)[了过完得]|完成了|正常吗|怎么样|顺利|(?:运行|执行)(?:记录|情况|历史)"
)
_FAILED = r"\bfail\w*|\bwrong\b|\b(?:errors?|problems?|broken?)\b|失败|出错|问题|没成功"
_WHY = r"^why\b|what (?:went wrong|happened)|为什么|为啥|为何|原因|怎么(?:回事|失败|没|又)"
_AGENDA = (
    r"\b(?:scheduled?|planned|coming up|upcoming|agenda|set up|ask(?:ed)? you to do|(?:are|will) you (?:do|doing|watching|monitoring|checking|running)|what(?:'s| is) (?:on|left|next|due)\b(?= for|$|\?| today| tom)|what runs|what do i have)\b"
    r"|(?:让|叫)你做|有(?:什么|啥|哪些)(?:事|要做)|要做(?:什么|啥|哪些)"
)
_FILLER = (
    r"\b(?:what|whats|which|when|where|why|how|many|much|long|often|times?|left|remaining|there|any|anything|something|will|would|going|be|been|get|gets|got|go|goes|gone|off|ring|due|up|run|runs|ran|running"
    r"|list|show|display|read|out|view|see|play|tell|give|let|know|confirm|whether|if|status|currently|still|now|right|active|supposed|ask|asked|doing|watching|monitoring|checking|planned|coming|agenda|ve|d|m|ll|like|until|keep|kept|days|versions|last(?= (?:run|time))"
    r"|work|worked|working|succe\w+|fail\w*|finish\w*|complete\w*|ok|okay|fine|healthy|happen\w*|take|went|wrong|results?|history|recent(?:ly)?|lately|most|well|errors?|problems?|done|not|n|t|didn|didnt|can|could|paused|so far|things?|stuff|down)\b"
    r"|给我|显示|列[出举表]|查[看询]?|看|一下|读|念|说|告诉|什么|啥|哪[些个里儿天]?|多少[个次条天]?|多久|几[个点次条号]|时[候间]|[有没]|还剩?|状态|情况|记录|历史|[让叫]你做|做|事情?|会|[吗呢么]|是否|是不是|现在|目前|请问|[中里过完得到]"
    r"|成功|失败|出错|问题|结果|[上前]一?次|最近(?:一次)?|跑|运行|执行|完成|正常|怎么样?|顺利|为什么|为啥|为何|为|原因|回事|响|[设定]|保留|暂停"
)
_ABOUT_OWN = (
    r"\b(?:reminders?|alarms?|timers?|next|(?:when|where)\b.* (?:my|the))\b|提醒|闹钟|计时器|下一?次|什么时候|几点|到哪"
)
_CLOCK = r"^(?:what(?:'s|s| is) the (?:time|date|day)|what (?:time|day|date) is it|(?:tell|show) me (?:the time|what time it is)|what(?:'s| is) today's date)(?: now| today| right now)?[?.!]*$|^(?:现在(?:是)?几点钟?了?|今天是?(?:几号|星期几|周几|几月几[号日]))[?.]*$"
_MOST_LINES = 15
_MOST_RUNS = 20_000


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
    if sentence.find(_GENERAL):
        return None
    if sentence.find(_HISTORY) and not sentence.find(r"\b(?:set|scheduled|ask|asked)\b|设[置了]|下一?次"):
        return _history(request, knowledge, receipts)
    return _schedule(request, knowledge, receipts)


def read_logs(request: Request, knowledge: Knowledge) -> Step | None:
    sentence = request.sentence.trim()
    is_look = sentence.find(
        rf"{_SHOW}|^(?:check|get|look at|pull up|open|any|are there|what(?:'s| is| do| does)?)\b|^查|^检查|有没有|有什么"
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
        rf"{_SHOW}|{_LOGS}|{_FILLER}|\b(?:me|the|my|of|for|from|in|at|check|look|pull|open|are|is|s|do|does|say|latest|last)\b|检查|错误|报错|[的我]"
    ).trim()
    tasks = matching(selector_of(words, with_times=False), knowledge.tasks.all(), request, knowledge)
    if words.find(TASK_NOUN) and len(tasks.tasks) == 1:
        return ShowLogs(target=tasks.tasks[0].id)
    return ShowLogs(target=words.text) if words.find(r"^[a-z\d][\w.-]*$") and not words.find(TASK_NOUN) else None


def _schedule(request: Request, knowledge: Knowledge, receipts: Receipts) -> Step | None:
    sentence = request.sentence
    selector = _selector(sentence.drop(r"\b(?:wake up time|set for|is set)\b"))
    is_agenda = bool(sentence.find(_AGENDA)) and not selector.is_described
    is_about_focus = (
        selector.has_pronoun
        and bool(request.focus)
        and not selector.is_described
        and bool(sentence.find(r"^when|\bnext\b|时候|下一?次"))
    )
    if not (selector.has_noun or is_agenda or is_about_focus):
        return None
    tasks = [
        task
        for task in knowledge.tasks.all()
        if task.is_live and (task.status == "paused" or not sentence.find("paused|暂停"))
    ]
    found = matching(selector, tasks, request if selector.has_pronoun else replace(request, focus=()), knowledge)
    if selector.is_described and (not found.tasks or found.is_loose) and not sentence.find(_ABOUT_OWN):
        return None
    is_filtered = selector.is_described or selector.kinds or selector.when != When() or selector.position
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
        line = receipts.line(task)
        line = line if task.name or line.startswith(task.id) else line[0].upper() + line[1:]
        return Tell(
            text=receipts.join(request.say("answer.one_task", task=line), receipts.next_run(task), soon), about=about
        )
    heading = request.say("answer.matching" if is_filtered else "answer.tasks", count=len(found.tasks))
    return Tell(
        text=_listing(heading, [receipts.line(task) for task in found.tasks[:_MOST_LINES]], len(found.tasks), request),
        about=about,
    )


def _history(request: Request, knowledge: Knowledge, receipts: Receipts) -> Step | None:
    period, rest = split_period(request.sentence, request.now) or (None, request.sentence)
    selector = replace(_selector(rest, with_times=False), position=None)
    found = matching(
        selector,
        knowledge.tasks.all(),
        request if not period or selector.has_pronoun else replace(request, focus=()),
        knowledge,
    )
    if selector.is_described and (not found.tasks or found.is_loose) and not selector.has_noun:
        return None
    is_general = not selector.has_noun and not selector.is_described
    if (
        is_general
        and not (selector.has_pronoun and request.focus)
        and not rest.find(rf"{_FAILED}|\b(?:run|ran|everything)\b|运行|执行|跑")
    ):
        return None
    if not found.tasks and selector.kinds == ("container_check",):
        return None
    if not found.tasks:
        return Tell(
            text=request.say(
                "answer.no_matching" if selector.kinds or not rest.find(_FAILED) else "answer.no_failures", period=""
            )
        )
    asks_failures = (
        bool(rest.find(_FAILED)) and not rest.find(r"\blast\b|上一?次") and (len(found.tasks) > 1 or bool(period))
    )
    if asks_failures and not (rest.find(_WHY) and not period):
        return _failures(found.tasks, period, request, knowledge, receipts)
    if period or rest.find("how (?:many|often)|几次|多少次"):
        return _tallies(found.tasks, period, request, knowledge, receipts)
    return _last_runs(found.tasks, selector, request, knowledge, receipts)


def _selector(sentence: Sentence, *, with_times: bool = True) -> Selector:
    selector = selector_of(sentence, with_times=with_times)
    return replace(selector, words=selector.words.drop(_FILLER).trim())


def _last_runs(
    tasks: list[Task], selector: Selector, request: Request, knowledge: Knowledge, receipts: Receipts
) -> Tell:
    wants_failure = bool(request.sentence.find(_WHY))
    last = {task.id: next(iter(knowledge.runs.finished(task_id=task.id, limit=1)), None) for task in tasks}
    ran = sorted(
        (t for t in tasks if last[t.id]),
        key=lambda t: -(run.finished_at.timestamp() if (run := last[t.id]) and run.finished_at else 0),
    )
    failing = [task for task in ran if (run := last[task.id]) and run.status in FAILURES]
    shown = (
        (failing if wants_failure else [])
        or [task for task in ran if task.is_live or task == ran[0]]
        or [t for t in tasks if t.is_live]
        or tasks
    )
    lines = []
    for task in shown[:_MOST_LINES]:
        label, run = receipts.label(task), last[task.id]
        is_running = any(open_run.status == "running" for open_run in knowledge.runs.open_runs(task.id))
        sentences = [request.say("answer.running", label=label)] if is_running else []
        if run is None:
            lines.append(
                receipts.join(
                    *sentences
                    or [request.say("answer.never_ran", label=label), receipts.next_run(task, even_if_once=True)]
                )
            )
            continue
        sentences += _told(run, "answer.last_run", receipts, label=label, status=request.say(f"answer.{run.status}"))
        if wants_failure and run.status not in FAILURES:
            for failure in knowledge.runs.finished(task_id=task.id, statuses=FAILURES, limit=1):
                sentences += _told(failure, "answer.last_failure", receipts)
        lines.append(receipts.join(*sentences))
    return Tell(text=redact("\n".join(lines), knowledge.config.secrets), about=[task.id for task in shown])


def _failures(
    tasks: list[Task], period: Period | None, request: Request, knowledge: Knowledge, receipts: Receipts
) -> Tell:
    since, until = period or (request.now - timedelta(days=7), request.now + timedelta(seconds=1))
    by_id = {task.id: task for task in tasks}
    runs = [
        run
        for run in knowledge.runs.finished(since=since, until=until, statuses=FAILURES, limit=_MOST_RUNS)
        if run.task_id in by_id
    ]
    counts, words = Counter(run.task_id for run in runs), _period((since, until), request, receipts)
    if not runs:
        return Tell(text=request.say("answer.no_failures", period=words))
    lines = []
    for task_id, count in list(counts.items())[:_MOST_LINES]:
        latest = next(run for run in runs if run.task_id == task_id)
        has_recovered = knowledge.runs.finished(task_id=task_id, limit=1)[0].status == "succeeded"
        told = _told(latest, "answer.failure_line", receipts, label=receipts.label(by_id[task_id]), count=count)
        lines.append(receipts.join(*told, request.say("answer.since_recovered") if has_recovered else None))
    text = _listing(request.say("answer.failures", count=len(counts), period=words), lines, len(counts), request)
    return Tell(text=redact(text, knowledge.config.secrets), about=list(counts))


def _tallies(
    tasks: list[Task], period: Period | None, request: Request, knowledge: Knowledge, receipts: Receipts
) -> Tell:
    since, until = period or (None, None)
    words, lines, about = _period(period, request, receipts), [], []
    for task in tasks:
        runs = [
            run
            for run in knowledge.runs.finished(task_id=task.id, since=since, until=until, limit=_MOST_RUNS)
            if run.status != "skipped"
        ]
        if runs and len(lines) < _MOST_LINES:
            failed, label = sum(run.status in FAILURES for run in runs), receipts.label(task)
            tally = request.say(
                "answer.tally", label=label, count=len(runs), period=words, succeeded=len(runs) - failed, failed=failed
            )
            lines.append(
                receipts.join(
                    tally, *_told(runs[0], "answer.latest", receipts, status=request.say(f"answer.{runs[0].status}"))
                )
            )
            about.append(task.id)
    return Tell(
        text=redact("\n".join(lines), knowledge.config.secrets) or request.say("answer.no_runs", period=words),
        about=about,
    )


def _told(run: Run, key: str, receipts: Receipts, **values: object) -> list[str]:
    """The status and the result line are the code's; only the lesson may be the model's."""
    told = [receipts.say(key, moment=receipts.moment(run.finished_at or run.due_at), result=run.result, **values)]
    lesson = run.summary and run.summary.lesson
    return [*told, receipts.say("answer.lesson", lesson=lesson)] if lesson else told


def _period(period: Period | None, request: Request, receipts: Receipts) -> str:
    if not period:
        return ""
    if period[1] >= request.now:
        return request.say("answer.since", start=receipts.moment(period[0]))
    return request.say("answer.period", start=receipts.moment(period[0]), end=receipts.moment(period[1]))


def _listing(heading: str, lines: list[str], total: int, request: Request) -> str:
    more = [request.say("answer.more", count=total - len(lines))] if total > len(lines) else []
    return "\n".join([heading, *(f"{number}. {line}" for number, line in enumerate(lines, 1)), *more])
