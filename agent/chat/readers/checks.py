"""Watchers: logs, web addresses, disks and containers."""

import re

from agent.chat import mood
from agent.chat.knowledge import Knowledge
from agent.chat.readers.finishing import TELL_ME, accounted, routed, without_delivery
from agent.chat.readers.names import Gaps
from agent.chat.readers.watched import CONTAINERS, NAME, PLURALS, log_target, name_in, pattern_in, percentage
from agent.chat.request import Request, Unclear
from agent.chat.steps import Save
from agent.chat.timing import Timing, timing_of
from agent.core.actions import Action, ContainerCheck, DiskCheck, HttpCheck, LogWatch
from agent.core.errors import HearthError
from agent.core.triggers import Interval
from agent.language.numbers import NUMBER, number
from agent.language.sentence import Sentence
from agent.language.times.phrases import find_phrases, without_phrases

_KEEP_WATCH = (
    r"\b(?:watch|monitor|keep (?:an eye|tabs|watch) on|keep (?:checking|watching)|track|tail|follow|look out"
    r"|stays|remains)\b"
    r"|监[控视测听]|盯[着住紧]?|留意|关注|看[着住]|守着|跟踪|注意"
)
_LOOK = (
    r"\b(?:check(?: on| up on)?|ping|probe|poll|test|verify|scan|grep|hit|make sure|ensure|see (?:if|whether)"
    r"|look (?:at|for|in)|(?:health|uptime|is-it-up)[ -]?check)\b|检[查测]|探测|测试|测一?下|查看|查一?下|看看"
    r"|看一?下|看一眼|扫描|巡检"
    r"|访问|确[认保]|查(?=一次|[ⓅⓊ])"
)
_IF = (
    r"\b(?:if|when(?:ever)?|once(?! an? | per | every | daily)|as soon as|in case|should|whether|any ?time"
    r"|(?:every|each) time|the moment)\b|如果|要是|一旦|假如|只要|若|当|每当|的话|的时候|是否|有没有|是不是|[就则时]"
)
_COMMON = (
    rf"{_KEEP_WATCH}|{_LOOK}|{TELL_ME}|\b(?:s|its|it's|there|there's|any|ever|gets?|goes|go|has|are|still|right|away"
    r"|or|with|this|our|status|becomes?|ok|okay|fine|something|anything|wrong|alerts?|server)\b"
    r"|[了着上有没是吗还到或]|状态|情况|正常|异常|问题|出现?|立[即刻]|马上|及时|一[声遍]|服务器?|持续|实时|并且?"
)
_DOWN = (
    r"\b(?:(?:is|does|do|can|has|wo)(?:n't|'t| not|not)|not|no longer|stops?|fails? to)"
    r"(?: be)? (?:up|ok|respond\w*|answer\w*|reach\w*|load\w*|running|work\w*|healthy|available|online|alive"
    r"|return(?:ing)?(?: an?)? 200|200)\b"
    r"|\b(?:returns?|returning|answers with|gives)(?: an?)?(?: http)? (?:200|errors?|5xx)\b|(?<=is )not\b|\bisn't\b"
    r"|\bnon-200\b"
    r"|\b(?:up|down|offline|online|alive|dead|dies|unreachable|reachable|unavailable|available|respond(?:s|ing)?"
    r"|answers|fails?|failing|breaks|healthy|unhealthy|health|uptime|running|works|working"
    r"|stops|stopped|crash\w*|restarts|restarted|restarting|exits|exited|oom(?:[ -]killed)?|runs out of memory"
    r"|memory|latency|loads|site|website|url|page|endpoint|service|docker|container)\b"
    r"|不是200|返回200|打不开|访问不了|无法访问|连不上|不[通能在正可]\w?[常用线]?|没有?(?:响应|反应|在?运行)"
    r"|挂[了掉]?|宕机|掉线|离线|在线|存活|活着|可用性?|[能可]不?[能可]?以?(?:访问|打开)|通不通|健康|网[站址页]|接口"
    r"|响应"
    r"|停[了止掉]|崩溃?|退出|重启[了过]|(?<=[或者它])重启|运行|在跑|内存|容器|失败"
)
_DISK = (
    r"\b(?:gb free|gb left|disks?|drive|space|storage|partition|volume|filesystem|full|fills?|filling|capacity"
    r"|usage)\b|[磁硬]盘|空间|容量|分区|[快要]?满|使用率|占用|存储|系统盘"
)
_DISK_WORDS = (
    rf"{_DISK}|\b(?:more than|less than|over|above|below|under|exceeds?|reach(?:es)?|hits?|pass(?:es)?|past|beyond"
    r"|crosses|climbs|drops|falls|free|left|used|use|remaining|available|nearly|almost|getting|low|runs?|running|out"
    r"|root|system|threshold|limit|stays?|isn't|doesn't|hasn't|not(?= (?:over|above|more|full))|least|how)\b|[<>=]"
    r"|超过?|高于|大于|达到|低于|少于|小于|不[足到]|以[上下]|剩[余下]?|可用|空闲|使?用[量了]?|率|根目录|阈值"
)
_FREE = (
    r"(?:%|percent)(?: of \w+)?(?: space| is)* (?:free|left|remaining|available)"
    r"|(?:free|left|remaining|available|space).* (?:below|under|less than|(?:drops|falls) to)\b"
    r"|[剩用闲间].{0,4}(?:不[足到]|[少低小]于)|只?剩下?\d"
)
_EMPTIER = (
    r"\b(?:if|when)\b(?!.*(?:n't|\bnot)).* (?:under|below|less than) \d|[使占]用[率量]?(?:低于|少于|不到).*[就时]"
)
_LOG = r"\b(?:logs?|logfile|journal|syslog)\b|日志"
_LOG_WORDS = (
    rf"{_LOG}|\b(?:words?|keywords?|string|text|phrase|pattern|term|lines?|messages?|entries|contain\w*|mention\w*"
    r"|say\w*|match\w*|includ\w*|shows?|appears?|turns?|pops?|comes?|occurs?|sees?|spot|logged|written|seen|found"
    r"|prints|reports|about|under|container|docker|service|unit|systemd)\b"
    r"|关键[字词]|字样|这个词|包含|含有|发现|看到|匹配|容器|[行新]"
)
_USUAL_SECONDS = {"log_watch": 60, "http_check": 300, "container_check": 300, "disk_check": 3600}


def read(request: Request, knowledge: Knowledge) -> Save | None:
    sentence = without_delivery(request.sentence.trim(), knowledge)
    cue = sentence.find(f"{_KEEP_WATCH}|{_LOOK}|{TELL_ME}")
    cue = cue or sentence.find(r"^\w+(?: \w+){0,3}(?= (?:if|when|whenever)\b.*[ⓅⓊ].*(?:%|percent|\bdown\b|\bfull\b))")
    if not cue or not (kind := _kind(sentence)):
        return None
    is_conditional = sentence.slice(0, cue.start()).find(f"{_IF}|[ⓅⓊ]") and sentence.find(TELL_ME)
    if (
        mood.is_talk(sentence.slice(0, cue.start()))
        if is_conditional
        else mood.footing(sentence, cue.start()) == "talk"
    ):
        return None
    if sentence.slice(cue.end()).find("^[了过]"):
        return None
    return check_of(kind, request, knowledge)


def check_of(kind: str, request: Request, knowledge: Knowledge) -> Save:
    sentence, gaps = without_delivery(request.sentence.trim(), knowledge), Gaps(request, knowledge)
    readers = {"disk_check": _disk, "log_watch": _log, "http_check": _http, "container_check": _container}
    action, rest, vocabulary = readers[kind](sentence, gaps)
    rest = (
        rest.drop(r"\b(?:right away|immediately|straight away)\b|(?:立[即刻]|马上)(?=通知|告诉|提醒|发|给)")
        if rest.find(TELL_ME)
        else rest
    )
    timing = timing_of(request.about(_without_condition_words(rest)), machine_hours=True, any_hour=True)
    keeps_watch = kind == "log_watch" or sentence.find(_KEEP_WATCH) or (sentence.find(TELL_ME) and not timing.says_now)
    if not timing.trigger and (keeps_watch or not sentence.find(_LOOK)):
        timing = Timing(Interval(seconds=_USUAL_SECONDS[kind]), timing.rest)
    is_translated = isinstance(action, LogWatch) and bool(sentence.find("错误")) and action.pattern == "error"
    save = timing.save(request, action, confirm=is_translated)
    save = accounted(save, request, timing.rest, f"{vocabulary}|{_COMMON}")
    return routed(gaps.noted_in(save), request, knowledge, request.sentence)


def _kind(sentence: Sentence) -> str | None:
    is_watch = sentence.find(f"{_KEEP_WATCH}|{_IF}|and tell me$|(?!tell|let|^告诉)(?:{TELL_ME})") or any(
        p.when.names_time or p.when.recurs for p in find_phrases(sentence)
    )
    if sentence.find("Ⓤ"):
        return "http_check" if is_watch or sentence.find(rf"{_DOWN}|^(?:check|ping|probe|test) Ⓤ$|^检[查测]") else None
    has_path = sentence.find("Ⓟ")
    if (
        not sentence.find("[ⓆⒸ]")
        and (sentence.find(_DISK) or has_path)
        and not sentence.find(r"cpu|memory|\bram\b|battery|内存|电[量池]|humid|湿度")
    ):
        is_disk = percentage(sentence) or (
            sentence.find(_DISK) and (has_path or sentence.find(r"disk|drive|storage|partition|盘|分区|nas"))
        )
        if is_disk and (is_watch or has_path):
            return "disk_check"
    is_container = sentence.find(r"\bcontainer\b|容器|\bdocker\b") or any(
        v.text.startswith("container:") for v in sentence.values("Ⓡ")
    )
    has_source = sentence.find("[ⓅⓇ]") or is_container
    if is_watch and (
        sentence.find(_LOG)
        or (has_source and (has_path or sentence.find("[ⓆⒸ].*[ⓆⒸ]|Ⓡ")) and pattern_in(mood.without_times(sentence)))
    ):
        return "log_watch"
    if is_container and not sentence.find(_LOG):
        return "container_check"
    if has_path and sentence.find(_KEEP_WATCH):
        return "log_watch"
    is_site = sentence.find(r"\b(?:web ?site|site|blog|url|endpoint)\b|网[站址页]|博客") and sentence.find(
        r"\b(?:up|down|offline|reachable)\b|挂|正常|打不?开|访问|宕机"
    )
    return "http_check" if is_site and is_watch else None


def _without_condition_words(sentence: Sentence) -> Sentence:
    """A check's own "if" is not a leftover, but "only if" and "when I'm away" are."""
    return sentence.drop(
        rf"(?<!only )(?<!except )(?<![小分定同准及实])(?<![\d点])(?:{_IF})(?! (?:i|i'm|we|nobody)\b|我[不在])(?![间候])"
    )


def _disk(sentence: Sentence, gaps: Gaps) -> tuple[Action, Sentence, str]:
    request = gaps.request
    phrase = sentence.find(r"\b(?:the|my) (?!disk|drive|free)\w+(?: disk| drive)?|[a-z]+(?=的?(?:[磁硬]盘|空间))")
    if place := sentence.find("Ⓟ"):
        path, sentence = sentence.value_at(place.start()).text, sentence.without(*place.span())
    elif sentence.find(r"\b(?:root|system) (?:disk|drive|partition|filesystem|volume)|根(?:目录|分区)|系统盘"):
        path = "/"
    else:
        path = gaps.fill("disk", sentence.slice(*phrase.span()) if phrase else None, ("path",))
    limit, rest = percentage(sentence) or (None, sentence)
    if limit is not None and sentence.find(_FREE):
        limit = 100 - limit
    elif limit is not None and (sentence.find(_EMPTIER) or not 0 < limit <= 100):
        raise HearthError(request.say("ask.percent_range"))
    if size := rest.find(rf"{NUMBER} ?(?:[gtm]i?b?|gigs?|gigabytes?)\b"):
        answer = request.answer("percent")
        given = answer and answer.find(NUMBER)
        if not given:
            raise Unclear("percent", request.say("ask.percent"))
        limit, rest = number(given[0]), rest.without(*size.span())
    return DiskCheck(path=path) if limit is None else DiskCheck(path=path, max_percent=limit), rest, _DISK_WORDS


def _log(sentence: Sentence, gaps: Gaps) -> tuple[Action, Sentence, str]:
    request = gaps.request
    untimed = without_phrases(sentence, [p for p in find_phrases(sentence) if p.when.recurs])
    if target := log_target(untimed):
        path = target[0]
    else:
        phrase = sentence.find(r"\b(?:(?:the|my) )?(?!watch|monitor|the|my)[\w.-]+ logs?\b|[a-z][\w.-]*的?日志")
        path = gaps.fill("log", sentence.slice(*phrase.span()) if phrase else None, ("path", "remote"))
    words = (pattern_in(untimed if untimed.find("[ⓅⓇ]") or not target else target[1]) or ([], sentence))[0]
    if not words and (answer := request.answer("pattern")):
        words = (pattern_in(answer) or ([PLURALS.get(answer.words, answer.text)], answer))[0]
    if not words:
        raise Unclear("pattern", request.say("ask.pattern", path=path))
    rest = (log_target(sentence) or (path, sentence))[1]
    rest = (pattern_in(sentence if sentence.find("[ⓅⓇ]") else rest) or (words, rest))[1].drop("[ⓅⓇ](?!.*[ⓅⓇ])")
    if len(words) > 1:
        return LogWatch(path=path, pattern="|".join(map(re.escape, words)), regex=True), rest, _LOG_WORDS
    is_regex = bool(sentence.find(r"\bregex|regular expression|正则"))
    return (
        LogWatch(path=path, pattern=words[0], regex=is_regex),
        rest,
        rf"{_LOG_WORDS}|regexp?|regular expression|正则(?:表达式)?",
    )


def _http(sentence: Sentence, gaps: Gaps) -> tuple[Action, Sentence, str]:
    if address := sentence.find("Ⓤ"):
        return HttpCheck(url=sentence.value_at(address.start()).text), sentence.without(*address.span()), _DOWN
    phrase = sentence.find(r"\b(?:my|the|our) (?:\w+ )?(?:web ?site|site|blog)|我的(?:网站|博客)")
    return (
        HttpCheck(url=gaps.fill("url", sentence.slice(*phrase.span()) if phrase else None, ("url",))),
        sentence,
        _DOWN,
    )


def _container(sentence: Sentence, gaps: Gaps) -> tuple[Action, Sentence, str]:
    if place := sentence.find("Ⓡ"):
        name = sentence.value_at(place.start()).text.removeprefix("container:")
        return ContainerCheck(container=name), sentence.without(*place.span()), _DOWN
    if found := name_in(sentence, CONTAINERS):
        return ContainerCheck(container=found[0]), found[1], _DOWN
    answer = gaps.request.answer("container")
    if answer and (found := name_in(answer, [*CONTAINERS, rf"^({NAME}|[ⓆⒸ])$"])):
        return ContainerCheck(container=found[0]), sentence, _DOWN
    raise Unclear("container", gaps.request.say("ask.container"))
