"""The schedule of a request: its time words, the user's later answers, and the questions that are left."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from agent.chat import mood
from agent.chat.request import Request, Unclear
from agent.chat.steps import Save
from agent.core.actions import Action
from agent.core.task import TaskSpec
from agent.core.triggers import Once, Trigger
from agent.language.sentence import Sentence
from agent.language.times.amend import amend
from agent.language.times.compose import Schedule, compose
from agent.language.times.hours import TimeError
from agent.language.times.phrases import clauses, find_phrases, without_phrases
from agent.language.times.when import When

_LOOSE_TIME = (
    r"\b(?:every|each|twice|thrice|tomorrow|tonight|\w*days?|mornings?|afternoons?|evenings?|nights?|noon|weekends?"
    r"|weeks?|months?|years?"
    r"|hours?|minutes?|mins?|seconds|o'clock|later|soon|sometime|whenever|before|after|until|till|during|between"
    r"|holidays?|summer|winter"
    r"|unless|except|if|when|while|provided|as long as|startup|boot|reboot)\b"
    r"|每|[周星期礼拜]{1,2}[一二三四五六日末]|小时|分钟|[早晚]上|[上中下]午|凌晨|半夜|稍后|待会|一会|晚点|改天"
    r"|之[前后]|期间|节假|[下上]班|睡前|饭[前后]|开机|重启后"
    r"|如果|要是|假如|除非|除了|只有|只在|仅在|的话|的时候|为止|(?<![这那哪])[\d两二三四五六七八九十]+个?[点天周月年次]"
)
_SETTLED = (
    r"\b(?:from now on|going forward|from here on|in future)\b|^以后|(?<=¦)以后|今后|往后|从今以后|从现在(?:开始|起)"
)
_ANSWER_FILLER = (
    r"\b(?:no|yes|ok|make|it|that|say|let's|do|maybe|how|what|about|i|mean|meant|actually|sorry|rather|instead"
    r"|please|change|to|should|be|the|at|in|then|is|fine|works|but|only|just)\b"
    r"|不过|但是?|[不对是的就吧好了啊呀那嗯行只到]|改[成到为]|换[成到]|我是说|还是|可以|提醒我?"
)
_HALVES = {r"^a\.?m\.?$": "in the morning", r"^p\.?m\.?$": "in the afternoon", "^早$": "早上", "^晚$": "晚上"}


@dataclass(frozen=True)
class Timing:
    trigger: Trigger | None
    """None if no time was given, or "now"."""
    rest: Sentence
    until: datetime | None = None
    starts: datetime | None = None
    doubtful: bool = False
    says_now: bool = False

    def save(self, request: Request, action: Action, *, confirm: bool = False) -> Save:
        """With no trigger, the work is to be done at once."""
        spec = TaskSpec(
            trigger=self.trigger or Once(at=request.now),
            action=action,
            until=self.until,
            paused_until=self.starts,
            language=request.language,
            request=request.text or request.sentence.text,
        )
        save = Save(spec=spec, at_once=self.trigger is None, confirm=confirm)
        return save.doubting(request.say("ask.time_guessed")) if self.doubtful else save


def timing_of(request: Request, *, machine_hours: bool = False, any_hour: bool = False) -> Timing:
    """Take every time word as the schedule. With `any_hour`, "daily" needs no time of day."""
    sentence = request.sentence.drop(_SETTLED)
    phrases = find_phrases(sentence)
    rest = without_phrases(sentence, phrases)
    said = clauses(phrases)
    if sum(bool(phrase.when.clocks) for phrase in phrases) > 1:
        said = [When(unclear=True)]  # perhaps two requests in one sentence
    if request.trigger:
        check_nothing_left(request, sentence)
        return Timing(request.trigger, rest)
    check_nothing_left(request, rest)
    return timing_from(request, said, rest, machine_hours=machine_hours, any_hour=any_hour)


def timing_from(
    request: Request, said: Sequence[When], rest: Sentence, *, machine_hours: bool = False, any_hour: bool = False
) -> Timing:
    whens = answered(request, said)
    when = whens[0]
    if when == When() or when == When(immediately=True):
        return Timing(None, rest, says_now=when.immediately)
    if any_hour and when.every and not (when.clocks or when.parts or when.names_day or when.step or when.without):
        whens = [_as_interval(when)]
    schedule = schedule_of(request, whens, machine_hours=machine_hours)
    return Timing(schedule.trigger, rest, schedule.until, schedule.starts, schedule.guessed)


def answered(request: Request, said: Sequence[When]) -> list[When]:
    whens = list(said)
    for answer in request.answers_to("time"):
        if change := time_answer(answer):
            whens = change if whens == [When()] else amend(whens, change)
    return whens


def time_answer(answer: Sentence) -> list[When] | None:
    """The time words of a reply that is nothing but a time."""
    answer = mood.plain(answer.text).trim(leading=r"no\b|不对|不是?(?=,)")
    answer = next((Sentence.of(words) for half, words in _HALVES.items() if answer.find(half)), answer)
    if answer.find(r"^not \D*\d[^,]*$|^(?:别|不要|不是)[^,是]*点[^,是]*$"):
        return None  # "not at 6pm" says only when it isn't
    phrases = find_phrases(answer, expected=True)
    is_all_time = phrases and not without_phrases(answer, phrases).drop(_ANSWER_FILLER)
    return clauses(phrases) if is_all_time else None


def schedule_of(request: Request, whens: Sequence[When], *, machine_hours: bool = False) -> Schedule:
    try:
        return compose(whens, request.now, machine_hours=machine_hours)
    except TimeError as error:
        raise question_about(request, error) from error


def question_about(request: Request, error: TimeError) -> Unclear:
    clock = f"{error.clock.hour}:{error.clock.minute:02}" if error.clock else ""
    return Unclear("time", request.say(f"ask.{error.kind}", clock=clock))


def check_nothing_left(request: Request, rest: Sentence) -> None:
    """Time words and conditions that nothing has used must not be dropped in silence."""
    rest = mood.without_reasons(rest)
    if loose := rest.find(_LOOSE_TIME):
        ask_to_leave_out(request, rest, loose.start())


def ask_to_leave_out(request: Request, rest: Sentence, position: int) -> None:
    """Returns only once the user has agreed to go on without the words there."""
    if not any(map(mood.is_yes, request.answers_to("leftover"))):
        raise Unclear("leftover", request.say("ask.leftover", words=clause_at(rest, position)), takes_yes=True)


def clause_at(sentence: Sentence, position: int) -> str:
    breaks = [match.start() for match in sentence.find_all("[¦,;]")]
    start = max((at + 1 for at in breaks if at < position), default=0)
    return sentence.slice(start, min((at for at in breaks if at > position), default=None)).trim().text


def _as_interval(when: When) -> When:
    assert when.every
    count, unit = when.every
    hours = {"day": 24, "week": 168}.get(unit)
    if not hours:
        return when
    return replace(when, every=(count * hours * 3600 // (when.times_each or 1), "second"), times_each=None)
