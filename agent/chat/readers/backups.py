"""Backups: which place is the source, which the destination, and how long versions are kept."""

from pathlib import PurePosixPath

from agent.chat import mood
from agent.chat.knowledge import Knowledge
from agent.chat.readers.finishing import accounted, routed, without_delivery, without_report_back
from agent.chat.readers.names import Gaps
from agent.chat.request import Request, Unclear
from agent.chat.steps import Save
from agent.chat.timing import timing_of
from agent.core.actions import Backup
from agent.core.errors import HearthError
from agent.language.numbers import WHOLE, whole
from agent.language.sentence import Sentence
from agent.language.times import durations
from agent.language.times.durations import DURATION
from agent.language.times.phrases import find_phrases, without_phrases

CUE = r"\bback[ -]?ups?\b|\bback(?= [^,.]{1,40}? up\b)|\bbacked[ -]up\b|\bbacking up\b|备份|备(?=[一到])"
_COPY = (
    r"\b(?:copy|copies|copied|(?<=by )(?:copy|sync|mirror)ing|sync|synced|synchroni[sz]e|rsync|mirror(?:ed)?"
    r"|snapshots?|archive|replicate|upload|save)\b|同步|复制|拷贝?|镜像|上传|归档|快照|存(?=一份|到)"
)
_VERSIONS = (
    r"(?:(?:old(?:er)?|previous|past|the|all|any|daily) )*"
    r"(?:versions?|copies|backups?|snapshots?|history|ones|them|it|files|anything|retention)"
)
_KEEP = (
    r"\b(?:(?:only |just )?(?:keep(?:ing)?|kept|retain(?:ing|ed)?|(?:hold|hang)(?:ing)?(?: on ?to)?|stor(?:e|ing)"
    r"|sav(?:e|ing)|preserv(?:e|ing)))"
)
_KEEP_ZH = "(?:旧|历史)?(?:版本|备份)?[只仅]?(?:保留|保存|留存?|保持|存|\\bkeep)(?:期限?|时间|天数)?(?:改?[为成到]|是)?"
_LENGTH = rf"(?P<length>{DURATION}|week|month|year)"
RETENTION = [
    rf"{_KEEP}(?: {_VERSIONS})?(?: around)?(?: (?:for|from|only|just|up to|the|last|past|latest"
    rf"|most recent))* {_LENGTH}(?:'?s?'? worth)?(?:'? (?:of )?{_VERSIONS})?",
    rf"\b(?:with )?(?:an? )?(?:retention|history)(?: period)?(?: of| is| to|:|=)? ?{_LENGTH}",
    rf"(?:\bwith (?:an? )?)?{_LENGTH}'?(?: of)? (?:retention|history|versions|version history)",
    r"\b(?:(?:delet|remov|prun|dropp?|purg|expir|discard)(?:e|ing)?|get rid of|clear out"
    rf"|throw (?:away|out)) {_VERSIONS} (?:older than|after|over) {_LENGTH}(?: old)?",
    rf"\b(?:versions|history|snapshots) for {_LENGTH}",
    rf"{_LENGTH}'?s?'? worth(?: of {_VERSIONS})?(?: is (?:plenty|enough|fine))?",
    rf"{_KEEP_ZH}(?:最近|近|过去)?的?{_LENGTH}[以之]?内?的?(?:历史|旧)?(?:版本|备份|记录|快照|数据)?"
    r"(?:就[行好够]了?|即可)?",
    rf"(?:删除|删掉|清理)?(?:超过{_LENGTH}|(?P<older>{DURATION})[以之]?前)的(?:旧)?(?:版本|备份)?(?:就|都|自动)*"
    r"(?:删除|删掉|删了|清理掉?)?",
]
FOREVER = (
    rf"{_KEEP} (?:everything|all versions|(?:{_VERSIONS} )?forever)|(?:永久|一直|永远)保[留存]"
    r"|\b(?:remove|drop|no) (?:the )?retention(?: limit)?(?: from| for| on)?"
)
_COUNTED = (
    rf"{_KEEP}(?: (?:only|the|last|latest))* {WHOLE}(?: {_VERSIONS}|(?= ?(?:$|,)))"
    rf"|{_KEEP_ZH}(?:最近|最新)?的?{WHOLE}(?:份|个版本|个备份|次|个(?![月星礼小]))(?:版本|备份)?"
)
_ITEM = r"(?:[ⓅⓆⒸ]|\*?\.\w+|[\w*.-]*[*_.][\w*/-]+|(?:cache|te?mp|thumbnails|logs|trash|venv|build)\b)"
EXCLUSION = (
    r"(?:\b(?:but )?(?:exclud(?:e|ing)|except(?: for)?|skip(?:ping)?|ignor(?:e|ing)|without|leav(?:e|ing) out"
    r"|but not) (?:the |any |all )?|排除|忽略|跳过|不包[括含]|除了|不要备份)"
    rf"(?P<items>{_ITEM}(?:(?:, ?| and | or |[、和及]){_ITEM})*)(?: (?:files|folders?|director(?:y|ies))|文件夹?|目录)?"
)
TO = (
    r"(?:\b(?:to|into|onto|destination(?: is)?|target(?: is)?|dest)|->|=>|→|[到至往进去]"
    r"|目[标的]地?(?:目录|路径|位置)?[是为]?|[存放]在):? ?"
)
FROM = r"(?:\b(?:from|of|source(?: is)?)|[从把将]|来?源(?:目录|路径)?[是为]?):? ?"
_LABEL = (
    r"(?:(?:the|my|our) )?(?:(?!and |back |up |then )[a-z]+ ){0,3}?(?:(?:at|in|on|under) )?"
    r"|[^ⓅⓇ¦,a-z把将从份]{0,8}(?:[a-z]+[^ⓅⓇ¦,a-z]{0,3})?"
)
_VOCABULARY = (
    rf"{CUE}|{_COPY}|\b(?:up|over|across|under|inside|with|using|there|them|safe(?:ly)?|use|as|protect|by|kept|stored"
    r"|saved|please|versioned|local|remote|rclone|nas|usb|drive|disk|external|cloud|source|destination|target|dest"
    r"|goes|go|gets|its|our|whole|entire|single|off|time)\b"
    r"|[到至进存放上是让用]|远[程端]|硬盘|网盘|云盘|移动|本地|整个|目[标的]地?|来?源|路径|位置|资料夹|一遍"
)
_PLACES = ("path", "remote")


def read(request: Request, knowledge: Knowledge) -> Save | None:
    sentence = request.sentence.trim()
    cue = sentence.find(CUE) or sentence.find(_COPY)
    if not cue or not _is_request(sentence, cue.start(), cue[0]):
        return None
    footing = mood.footing(sentence, cue.start(), known=_VOCABULARY)
    if footing == "talk":
        return None
    save = backup_of(request, knowledge)
    is_plain_copy = not sentence.find(CUE) and save.at_once  # a backup's dated folders may not be what was meant
    return save.model_copy(update={"confirm": save.confirm or is_plain_copy})


def backup_of(request: Request, knowledge: Knowledge, places: tuple[str, str] | None = None) -> Save:
    keep_days, rest = retention(request, without_report_back(without_delivery(request.sentence.trim(), knowledge)))
    exclude, rest = exclusions(rest)
    if answer := request.answer("retention"):
        keep_days = retention(request, answer)[0]
    gaps = Gaps(request, knowledge)
    source, destination, is_sure = (*places, False) if places else _roles(request, rest)
    phrases = _named_places(rest)
    used = [phrase for phrase, place in zip(phrases, (source, destination), strict=True) if phrase and not place]
    source = source or gaps.fill("source", phrases[0], _PLACES)
    destination = destination or _destination(gaps, phrases[1], source)
    if inline := next((place for place in (source, destination) if place.startswith(":")), None):
        raise HearthError(request.say("ask.inline_remote", backend=inline.split(",")[0].split(":")[1]))
    if source.rstrip("/") == destination.rstrip("/"):
        raise HearthError(request.say("ask.same_place", place=source))
    for phrase in used:
        rest = rest.without(at, at + len(phrase.words)) if (at := rest.words.find(phrase.words)) >= 0 else rest
    rest = rest.drop(r"\b(?:the|my|our) (?:[a-z]+ ){1,2}(?=(?:at|in|on|under|from) [ⓅⓇ])")  # "the photos in /a"
    timing = timing_of(request.about(rest.drop("[ⓅⓇ]")), machine_hours=True)
    if not timing.trigger and not timing.says_now:
        raise Unclear("time", request.say("ask.backup_time"))
    action = Backup(source=source, destination=destination, keep_days=keep_days, exclude=exclude)
    save = timing.save(request, action, confirm=not is_sure)
    save.spec = save.spec.model_copy(update={"name": name_for(source, request)})
    save = save if places else accounted(save, request, timing.rest, _VOCABULARY)
    return routed(gaps.noted_in(save), request, knowledge, request.sentence)


def name_for(source: str, request: Request) -> str:
    return request.say("receipt.backup_name", folder=PurePosixPath(source).name[:80] or source)


def retention(request: Request, sentence: Sentence) -> tuple[int | None, Sentence]:
    """The days to keep versions, and the sentence without those words."""
    sentence = sentence.drop(FOREVER)
    for pattern in RETENTION:
        if match := sentence.find(pattern):
            length = match["length"] or match["older"]
            days = durations.seconds(length if durations.terms(length) else f"1 {length}") / 86400
            if days >= 1:
                return round(days), sentence.without(*match.span())
    if counted := sentence.find(_COUNTED):
        answer = request.answer("keep_days")
        if answer and (length := answer.find(DURATION)):
            return max(1, durations.seconds(length[0]) // 86400), sentence.without(*counted.span())
        if answer and (days_given := answer.find(f"^{WHOLE}$")):
            return whole(days_given[0]), sentence.without(*counted.span())
        raise Unclear("keep_days", request.say("ask.keep_days"))
    return None, sentence


def exclusions(sentence: Sentence) -> tuple[list[str], Sentence]:
    if not (match := sentence.find(EXCLUSION)):
        return [], sentence
    items = sentence.slice(*match.span("items"))
    found = [items.slice(*item.span()) for item in items.find_all(_ITEM)]
    patterns = [item.values("ⓅⓆⒸ")[0].text if item.find("[ⓅⓆⒸ]") else item.text for item in found]
    is_suffix = match[0].endswith(("files", "文件"))
    return [f"*{p}" if is_suffix and p.startswith(".") else p for p in patterns], sentence.without(*match.span())


def _is_request(sentence: Sentence, start: int, cue: str) -> bool:
    places = len(sentence.values("ⓅⓇ"))
    before, after = sentence.slice(0, start), sentence.slice(start + len(cue))
    if after.find(
        r"^(?:[了过]|[^,]*(?:失败|成功|完)了$|[^,]*[ⓅⓇ][里上]?了$"
        r"| (?:[^,]* )?(?:failed|worked|ran|was|were|took|seems|looks|is (?:slow|broken|important|running))\b)"
    ):
        return False
    if cue.endswith(("ed", "ed up", "ed-up")):
        return bool(
            before.find(r"\b(?:want|need|like|have|get|keep|should be|must be|to be|make sure|ensure)\b|Ⓟ.*[ⓅⓇ], $")
        )
    if not sentence.find(CUE):
        return places >= 2 or (places == 1 and any(phrase.when.recurs for phrase in find_phrases(sentence)))
    if cue == "backing up":
        return bool(before.find(r"\b(?:start|begin|keep)\b") or (not before and places == 2))
    if before.find(r"\b(?:the|my|your|this|that|last|about|of) (?:\w+ )?$|的$") and places < 2:
        return False
    is_verb = cue in ("back up", "back") or bool(
        before.find(r"\b(?:set ?up|make|create|add|schedule|do|take|want|need)\b|[把将给做]|设置|创建|建")
    )
    return (
        is_verb
        or bool(places)
        or bool(find_phrases(sentence))
        or (not before and not after.find("是|很|真|太|的(?!照)| is | are "))
    )


def _roles(request: Request, sentence: Sentence) -> tuple[str | None, str | None, bool]:
    """The source and destination among the sentence's own values, and whether its words marked them."""
    places = sentence.find_all("[ⓅⓇ]")
    if len(places) > 2:
        raise HearthError(request.say("ask.many_places"))
    texts = [sentence.value_at(place.start()).text for place in places]
    leanings = [_leaning(sentence, place.start()) for place in places]
    if len(places) == 2:
        if sentence.find(r"[ⓅⓇ](?:,? and |, ?|[和与及、跟])[ⓅⓇ]") and not sentence.find(f"{TO}[ⓅⓇ], ?[ⓅⓇ]"):
            raise HearthError(request.say("ask.many_places"))
        first, second = texts if leanings[0] <= leanings[1] else reversed(texts)
        return first, second, leanings[0] != leanings[1] and (max(leanings) > 0 or min(leanings) < -1)
    if len(places) == 1:
        return (None, texts[0], True) if leanings[0] > 1 else (texts[0], None, True)
    return None, None, True


def _leaning(sentence: Sentence, at: int) -> int:
    """Above zero for a destination, below for a source."""
    before, symbol = sentence.slice(0, at), sentence.words[at]
    if role := sentence.slice(at + 1).find(
        r"^(?: (?:as|is) (?:the )?|[作是]为?)(?:(?P<source>source|来?源)|(?:backup )?(?:dest|target)|目[的标])"
    ):
        return -3 if role["source"] else 4
    if before.find(f"{FROM}$"):
        return -2
    if (
        before.find(rf"(?<!want )(?<!like )(?<!need ){TO}(?!(?:back|copy|sync|make|run)\b)(?:{_LABEL})$")
        or symbol == "Ⓡ"
    ):
        return 3
    if before.find(r"(?:\b(?:back ?up|copy) |备份)$"):
        return -1
    return 1 if before.find(r"(?:\b(?:in|on|at|under) |在)$") else 0


def _named_places(sentence: Sentence) -> tuple[Sentence | None, Sentence | None]:
    """The words for the source and the destination: "my photos" and "the NAS"."""
    rest = without_phrases(sentence, find_phrases(sentence))
    ends = (
        r"(?= ?(?:$|[¦,.;ⓅⓇ]|\b(?:to|into|onto|in|on|at|from|up|and|with|but|if|when|unless|except|only|after|before"
        r"|every)\b))"
    )
    sources = [
        r"\b(?:back[ -]?ups?|backing up|back|copy|sync|mirror|snapshot)(?: ¦)?(?: of| for)? (?!to\b|up\b)"
        rf"((?:[\w']+ ?){{1,4}}?){ends}",
        r"\b(?:want|need|like|have|get|keep) ((?:[\w']+ ){1,4}?)backed",
        r"[把将给]([^ⓅⓇ¦,把将给]{1,12}?)¦?(?:都|自动|做个?|做一[个次])*(?:备份|同步|复制|拷贝|上传)",
        r"(?:备份|同步)(?:一[下次份])?(?![到至一任])([^ⓅⓇ¦,.]{1,12}?)(?=[到至¦,.ⓅⓇ]|$)",
    ]
    destinations = [
        rf"\b(?:to|into|onto) (?!back|copy|sync|make|have|be\b|set|do\b|run|take|keep|get)((?:[\w']+ ?){{1,4}}?){ends}",
        r"[到至]([^ⓅⓇ¦,.]{1,12}?)[上里中]?面?去?(?=[¦,.ⓅⓇ]|并|$)",
    ]
    source, destination = (
        next((rest.slice(*match.span(1)).trim() for pattern in patterns if (match := rest.find(pattern))), None)
        for patterns in (sources, destinations)
    )
    return source, destination


def _destination(gaps: Gaps, phrase: Sentence | None, source: str) -> str:
    """Where the other backups go is offered, and never assumed."""
    request = gaps.request
    usual = gaps.knowledge.hindsight.defaults("backup").get("destination")
    answer = request.answer("destination")
    if phrase or not isinstance(usual, str) or (answer and not mood.is_yes(answer)):
        return gaps.fill("destination", phrase, _PLACES)
    offered = usual + ("" if usual.endswith((":", "/")) else "/") + PurePosixPath(source).name
    if offered == source:
        return gaps.fill("destination", None, _PLACES)
    if not answer:
        raise Unclear("destination", request.say("ask.usual_destination", usual=usual, offered=offered), takes_yes=True)
    return offered
