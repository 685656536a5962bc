"""Which tasks some words point to: "the photo backup", "my 7am alarm", 明天所有的提醒, "it"."""

from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta
from itertools import islice, takewhile

from agent.chat.knowledge import Knowledge
from agent.chat.readers.names import known_names
from agent.chat.receipts import Receipts
from agent.chat.request import Request
from agent.core.schedule import localize, runs_after
from agent.core.task import Task
from agent.language.describe import describe_action
from agent.language.numbers import ORDINAL, WHOLE, whole
from agent.language.sentence import Sentence
from agent.language.terms import coverage, terms
from agent.language.times import days
from agent.language.times.hours import TimeError, readings, settle_hour, window
from agent.language.times.phrases import Phrase, clauses, find_duration, find_phrases, without_phrases
from agent.language.times.when import When

_CHECKS = ("log_watch", "http_check", "disk_check", "container_check")
_KINDS: dict[str, tuple[str, ...]] = {
    r"\b(?:disk|space|storage)(?: space| usage)?(?= (?:checks?|alerts?|monitor\w*|warnings?))"
    r"|[磁硬]盘(?:空间)?(?=的?(?:检查|监控|告警|提醒))": ("disk_check",),
    r"\blogs?(?= (?:watch\w*|alerts?|monitor\w*))|日志(?=的?(?:监控|告警))": ("log_watch",),
    r"\b(?:http|url|web ?site|site|uptime)(?= (?:checks?|alerts?|monitor\w*))|网[站址](?=的?(?:检查|监控))": (
        "http_check",
    ),
    r"\bcontainer\b|容器": ("container_check",),
    r"\bback(?:ing|ed|s)?[ -]?ups?\b|\bsync(?:ing|s)?\b|备份|同步": ("backup",),
    r"\b(?:check(?:s|ing)?|monitor(?:s|ing)?|watch(?:es|ers?|ing)?|probes?)\b|检查|监[控视测]|巡检": _CHECKS,
    r"\b(?:remind(?:ers?|ing)?|alarms?|timers?|wake[ -]?up(?: calls?)?|wak(?:e|ing) me(?: up)?|events?|calendar"
    r"|appointments?)\b"
    r"|提醒|叫我|闹[钟铃]|[计定]时器|倒计时|日程": ("notify",),
    r"\b(?:digests?|summary|summaries|briefings?)\b|摘要|简报|总结": ("prompt",),
    r"\b(?:commands?|scripts?)\b|命令|脚本": ("command",),
    r"\b(?:rules?|automations?)\b|规则|自动化": ("state", "home_assistant"),
    r"\b(?:tasks?|jobs?|schedules?|alerts?|notifications?|warnings?|cron ?jobs?)\b"
    r"|(?:定时)?任务|计划|安排|告警|通知": (),
}
TASK_NOUN = "|".join(pattern for pattern in _KINDS if "(?=" not in pattern and pattern != r"\bcontainer\b|容器")
_EVERY_ONE = r"\b(?:all|every(?:thing| one| single)?|both|any)\b|所有|全部|一切|其[他它余]的?|都|[两俩]个都"
_PLURAL = r"\b(?:reminders|alarms|timers|backups|checks|tasks|jobs|rules|events)\b"
_PRONOUN = r"\b(?:it|that(?: one)?|this(?: one)?|them|those|these)\b|它们?|[这那][个条]|刚才的?"
_POSITION = (
    rf"\b(?:next|upcoming)\b|\b(?P<last>last|latest|newest)\b|(?P<nth>{ORDINAL})|下一?[个条次]"
    rf"|(?P<zh_last>最后|最新|最近|上)一?[个条次]|第(?P<zh_nth>{WHOLE})[个条]"
)
_IDLE = (
    r"\b(?:scheduled|recurring|current|existing|list|app|old|any ?more|again|altogether|completely|also|too|just"
    r"|made|created)\b|定[期时]|列表[上里中]?|设[置定]|当前|现有|已有|以后|今后|[再先也就都]"
)
_SORTS = (r"\balarms?\b|\bwak(?:e|ing)\b|闹[钟铃]|起床|叫醒", r"\btimers?\b|[计定]时器|倒计时")
_NIGHT_ENDS = timedelta(hours=5)
_LOOKS_AHEAD = timedelta(days=63)
_MOST_RUNS = 3000


@dataclass(frozen=True)
class Selector:
    words: Sentence
    """What describes the task, once all that follows is taken out."""
    kinds: tuple[str, ...] = ()
    has_noun: bool = False
    has_pronoun: bool = False
    is_all: bool = False
    position: int | None = None
    """From 1 in the order of their next runs; -1 for the newest."""
    when: When = When()  # noqa: RUF009
    length: timedelta | None = None
    sort: str | None = None
    """A pattern for the request that made it, which tells alarms and timers from other reminders."""

    @property
    def is_described(self) -> bool:
        return bool(terms(self.words.text))

    @property
    def is_empty(self) -> bool:
        return not (self.is_described or self.has_noun or self.is_all or self.position or self.when != When())


@dataclass(frozen=True)
class Match:
    tasks: list[Task]
    is_loose: bool = False
    """Only some of the words fit."""


def selector_of(sentence: Sentence, *, with_times: bool = True) -> Selector:
    phrases = (
        find_phrases(sentence, expected=bool(sentence.find(r"morning|evening|afternoon|night"))) if with_times else []
    )
    when, rest = sum(clauses(phrases), When()), without_phrases(sentence, phrases)
    length, rest = (find_duration(rest) if rest.find("timer|[计定]时器") else None) or (None, rest)
    kinds = next((kinds for pattern, kinds in _KINDS.items() if rest.find(pattern)), None)
    # A noun after the first is part of the description: "the reminder to check the backup".
    if rest.find(r"\bremind\w* (?:me )?(?:to|about|for)\b|提醒$"):
        kinds = ("notify",)
    position = rest.find(_POSITION)
    nth = position and (position["nth"] or position["zh_nth"])
    return Selector(
        words=rest.drop("|".join([*_KINDS, _EVERY_ONE, _PRONOUN, _POSITION, _IDLE])).trim(),
        kinds=kinds or (),
        has_noun=kinds is not None,
        has_pronoun=bool(rest.find(_PRONOUN)),
        is_all=bool(rest.find(f"{_EVERY_ONE}|{_PLURAL}")),
        position=position and (whole(nth) if nth else -1 if position["last"] or position["zh_last"] else 1),
        when=replace(when, immediately=False),
        length=length,
        sort=next((sort for sort in _SORTS if rest.find(sort)), None),
    )


def describes_task(sentence: Sentence, phrase: Phrase) -> bool:
    """As the time does in "the 7am alarm" and 明天的提醒."""
    return bool(sentence.slice(phrase.end).find(rf"^(?:'s|的|(?: \w+)? (?:{TASK_NOUN}))"))


def matching(selector: Selector, tasks: list[Task], request: Request, knowledge: Knowledge) -> Match:
    """The tasks that fit best, in the order of their next runs."""
    tasks = [
        task for task in tasks if not selector.kinds or {task.action.type, task.trigger.type} & set(selector.kinds)
    ]
    if sort := selector.sort:
        tasks = [task for task in tasks if Sentence.of(task.request or "").find(sort)] or tasks
    if selector.has_pronoun and not selector.is_described:
        tasks = [task for task in tasks if task.id in request.focus] or tasks
    is_loose = False
    if selector.is_described:
        names, devices = known_names(request, knowledge), knowledge.devices.names()
        places = [value.text for value in selector.words.values("ⓅⓇⓊ")]
        fits = {task.id: _fit(selector.words.text, places, task, names, devices) for task in tasks}
        best = max(fits.values(), default=0)
        tasks, is_loose = [task for task in tasks if fits[task.id] == best >= 0.5], best < 1
    if selector.when != When():
        tasks = [task for task in tasks if runs_within(task, selector.when, request)]
    if selector.length:
        tasks = [
            task
            for task in tasks
            if task.next_run_at and abs(task.next_run_at - task.created_at - selector.length).total_seconds() < 5
        ]
    tasks.sort(key=lambda task: task.next_run_at.timestamp() if task.next_run_at else float("inf"))
    if selector.position == -1:
        tasks = sorted(tasks, key=lambda task: task.created_at)[-1:]
    elif selector.position:
        tasks = tasks[selector.position - 1 : selector.position]
    in_focus = [task for task in tasks if task.id in request.focus]
    means_focus = selector.is_empty or (len(in_focus) == 1 and not selector.is_all)
    return Match(in_focus if in_focus and means_focus else tasks, is_loose)


def one_of(tasks: list[Task], request: Request, knowledge: Knowledge) -> list[Task]:
    """The one task that is meant, or all of them if the user answers so."""
    answer = request.answer("task")
    if answer and (ruled_out := answer.find(r"^not |^不是")):
        others = matching(
            selector_of(answer.slice(ruled_out.end())), tasks, replace(request, focus=()), knowledge
        ).tasks
        tasks, answer = [task for task in tasks if task not in others] or tasks, None
    if len(tasks) == 1 or (answer and not answer.drop(rf"{_EVERY_ONE}|\bof them\b|要")):
        return tasks
    if answer and not answer.find(rf"^(?:the |第)?(?:{ORDINAL}|{WHOLE}|last|最后一)(?: one|[个条])?$"):
        described = matching(selector_of(answer), tasks, replace(request, focus=()), knowledge)
        if len(described.tasks) == 1 and not described.is_loose:
            return described.tasks
    receipts = Receipts(knowledge, request.language, request.now)
    lines = [receipts.line(task) for task in tasks]
    options = {
        f"{line} [{task.id}]" if lines.count(line) > 1 else line: task for line, task in zip(lines, tasks, strict=True)
    }
    return [request.choose("task", request.say("ask.which_task"), options)]


def runs_within(task: Task, when: When, request: Request) -> list[datetime]:
    """The first of its coming runs that fits words such as "tomorrow morning", "on Fridays" or "7am"; or none."""
    now = request.now
    when = replace(when, start=None, end=None) + (when.start or When()) if not when.end else when
    try:
        wanted = _days(when, now.date())
    except TimeError:
        return []
    begins = (
        max(now, localize(datetime.combine(min(wanted), time()), request.zone) - timedelta(seconds=1))
        if wanted
        else now
    )
    ends = begins + (timedelta(days=800) if task.is_one_shot else _LOOKS_AHEAD)
    runs = islice(takewhile(lambda run: run <= ends, runs_after(task, begins)), _MOST_RUNS)
    local = (run.astimezone(request.zone) for run in runs)
    late = _NIGHT_ENDS if when.parts == ("night",) else timedelta()  # tonight's 2am is on tomorrow's date
    fitting = (
        run for run in local if (wanted is None or (run - late).date() in wanted) and fits_hour(when, run.time())
    )
    return list(islice(fitting, 1))


def _days(when: When, today: date) -> set[date] | None:
    if when.end and when.end.names_day:
        first = days.stretch(when.start, today)[0] if when.start and when.start.names_day else today
        return {first + timedelta(n) for n in range((days.stretch(when.end, first)[1] - first).days + 1)}
    if not when.names_day:
        return None
    last = today + (
        timedelta(days=366) if when.days or when.months else _LOOKS_AHEAD if when.recurs else timedelta(days=7)
    )
    return set(takewhile(lambda day: days.is_pinned(when) or day <= last, days.matching_days(when, today)))


def fits_hour(when: When, at: time) -> bool:
    if when.clocks:
        options = [reading for clock in when.clocks for reading in (readings(clock) if clock.is_open else [clock])]
        return any(
            (at.hour, at.minute) == (settle_hour(c).at.hour, c.minute)
            for c in options
            if c.hour <= 24 and max(c.minute, c.second) < 60
        )
    if hours := window(replace(when, start=None, end=None)):
        first, last = {
            "morning": (time(3), time(12)),
            "evening": (time(17), time(0)),
            "night": (time(18), time(6)),
        }.get(when.parts[0], hours)
        return first <= at < last if first < last else at >= first or at < last
    return True


def _fit(description: str, places: list[str], task: Task, names: dict[str, str], devices: dict[str, str]) -> float:
    values = [
        value for name, value in task.action if isinstance(value, str) and name not in ("type", "shell", "copy_from")
    ]
    if places:
        return float(all(any(place.rstrip("/") in value for value in values) for place in places))
    aliases = [name for name, named in names.items() if any(value.startswith(named) for value in values)]
    entities = [describe_action(task.action, task.language, devices)] if task.action.type == "home_assistant" else []
    entities.append(devices.get(getattr(task.trigger, "entity", ""), ""))
    return coverage(description, " ".join([task.id, task.name or "", task.request or "", *values, *aliases, *entities]))
