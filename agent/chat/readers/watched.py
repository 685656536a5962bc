"""What a watcher is to look at and look for: a log, a container's name, a pattern, a percentage."""

from agent.language.numbers import NUMBER, number
from agent.language.sentence import Sentence
from agent.language.times.phrases import find_phrases

_WORD = (
    r"(?:[ⓆⒸ]|(?!(?:the|an?|any|it|in|me|and|or|to|for|that|if|when|lines?|words?|every|there|new|something|anything"
    r"|up|logs?|is|has|you|with|each|hourly|daily|once|at|please)\b"
    r"|(?<=, )(?:check|scan|poll|look|run|tell|alert|notify|ping|send|let|then|starting|ignor\w+"
    r"|case)\b)[a-z\d][\w.=-]*(?<!\.))"
)
_WORDS = rf"(?P<words>{_WORD}(?: {_WORD}){{0,3}}?(?:(?:,? or |, ?|/|或者?|、|和){_WORD})*)"
_ENDS = (
    r"(?= ?(?:$|[¦,.;ⓅⓇ]|\b(?:and|in|then|shows?|appears?|turns|pops|comes|occurs?|is|are|lines?|messages?|entries"
    r"|anywhere|again|every|each|hourly|daily|once|at|please)\b))"
)
_PATTERNS = [
    r"(?P<words>[ⓆⒸ](?:(?:,? (?:or|and) |, ?|或者?|、|和)[ⓆⒸ])*)",
    rf"\b(?:words?|keywords?|string|text|phrase|pattern|term):? {_WORDS}{_ENDS}",
    r"\b(?:contain(?:s|ing)?|mention(?:s|ing)?|say(?:s|ing)|match(?:es|ing)|includ(?:es|ing)|lines? with|sees?|spot"
    rf"|(?<=[ⓅⓇ] )(?:logs|shows|has|gets|prints|reports)|there(?:'s| is| are))(?: an?| any)? {_WORDS}{_ENDS}",
    rf"\b(?:if|when|whenever|once|time|as)(?: an?| any)? {_WORDS}(?: lines?| messages?)? (?=shows? up|appears?"
    r"|turns? up|pops? up|comes? up|occurs?|(?:is|are|gets) (?:logged|written|seen|found))",
    rf"\b(?:for|about|of|on)(?: any| new)* {_WORDS}{_ENDS}",
    rf"(?:关键[字词][是为:]?|出现了?|包含|含有|发现|看到|匹配到?|[里中]面?的|有)(?:关键[字词])?{_WORDS}(?![a-z\d ])",
    rf"{_WORDS}(?=关键[字词]|字样)",
    r"(?:出现了?|包含|含有|发现|(?<!没)有)(?P<words>(?:[^ⓅⓇ¦,.就时的a-z]|(?<=超)时){2,10}?)"
    r"(?=关键[字词]|字样|这个词|[就时的¦,.]|通知|告诉|提醒|$)",
    r"(?P<words>报错|出错)",
]
NAME = (
    r"(?<![\w.-])(?!(?:the|my|a|an|that|this|docker|is|and|if|every|for|on|in|of|to|it|stops|goes|dies|logs?|status"
    r"|each|check|watch|monitor|whether|when|crashes|restarts|has|system|systemd|any|error|errors|me|recent|latest"
    r"|last)\b)[a-z\d][\w.-]*(?<!\.)"
)
CONTAINERS = [
    rf"\bcontainer(?: check)?:? (?:called |named |for |on )?({NAME}|[ⓆⒸ])",
    rf"({NAME}|[ⓆⒸ]) (?:docker )?container\b",
    rf"({NAME}|[ⓆⒸ])(?: docker)?(?:这个|的)?(?:docker)?容器",
    rf"(?:容器|\bdocker(?:里的|的| ))({NAME}|[ⓆⒸ])",
]
_NOT_A_NAME = (
    r"^(?:up|down|ok|still|health\w*|unhealthy|running|alive|memory|dies|exits|fails|stopped|gets|ever|stays|keeps"
    r"|uses|ping|test|verify|sure)$"
)
_UNITS = [
    rf"({NAME}) (?:systemd )?(?:service|unit)\b",
    rf"\b(?:service|unit|journal (?:of|for)) ({NAME})",
    rf"({NAME})服务",
]
PLURALS = {
    "errors": "error",
    "warnings": "warning",
    "failures": "fail",
    "exceptions": "exception",
    "timeouts": "timeout",
}
_TRANSLATED = {"报错": "error", "出错": "error", "错误": "error"}


def log_target(sentence: Sentence) -> tuple[str, Sentence] | None:
    """A path, `container:NAME` or `unit:NAME`, and the sentence without it."""
    if place := sentence.find("[ⓅⓇ]"):
        return sentence.value_at(place.start()).text, sentence.without(*place.span())
    for prefix, patterns in (("container", CONTAINERS), ("unit", _UNITS)):
        if found := name_in(sentence, patterns):
            return f"{prefix}:{found[0]}", found[1]
    return None


def percentage(sentence: Sentence) -> tuple[float, Sentence] | None:
    match = sentence.find(rf"({NUMBER}) ?(?:%|per ?cent\b)|百分之({NUMBER})|({NUMBER})成(?![功为])")
    if not match:
        return None
    return number(match[1] or match[2]) if not match[3] else number(match[3]) * 10, sentence.without(*match.span())


def pattern_in(sentence: Sentence) -> tuple[list[str], Sentence] | None:
    """The words to watch for, and the sentence without them."""
    match = next((match for pattern in _PATTERNS if (match := sentence.find(pattern))), None)
    if not match:
        return None
    words = sentence.slice(*match.span("words"))
    items = [words.slice(*item.span(1)) for item in words.find_all(r"(.+?)(?:,? (?:or|and) |, ?|/|或者?|、|和|$)")]
    found = [
        item.values("ⓆⒸ")[0].text if item.find("[ⓆⒸ]") else (PLURALS | _TRANSLATED).get(item.words, item.text)
        for item in items
    ]
    return found, sentence.without(*match.span("words"))


def name_in(sentence: Sentence, patterns: list[str]) -> tuple[str, Sentence] | None:
    times = find_phrases(sentence)
    for match in (match for pattern in patterns for match in sentence.find_all(pattern)):
        name = sentence.slice(*match.span(1))
        if not any(p.start <= match.start(1) < p.end for p in times) and not name.find(_NOT_A_NAME):
            return name.values("ⓆⒸ")[0].text if name.find("[ⓆⒸ]") else name.text, sentence.without(*match.span(1))
    return None
