"""Whether a sentence is a request at all: politeness, yes and no, questions, refusals and mere talk."""

from typing import Literal

from agent.language.sentence import Sentence
from agent.language.times.phrases import find_phrases, without_phrases

Footing = Literal["request", "unsure", "talk"]

_GREETING = (
    r"(?:hey|hi|hello|ok|okay|so|also|and|oh|um+|well|actually|hearth|alright|sorry|btw|wait|now(?=,))\b(?: there)?"
    r"|你好|嗨|嘿|喂|[嗯呃](?:就是|那个)?|对了|另外|还有(?=,)|那么|那(?![个些条])|好的?(?=,)|哦|等等(?=,)"
)
_CALLED_BY_NAME = r"^(?!no\b)[a-z]+(?=, (?:please|can you|could you|set|remind|wake|alert)\b)"
_ASKING_NICELY = (
    r"(?:can|could|would|will) (?:you|u)(?: please| kindly| also| just| possibly)*(?: mind)?\b"
    r"|(?:can|could|may) i (?:please )?(?:get|have)\b|(?:would it be|is it) possible (?:for you )to\b"
    r"|would it be possible to\b|(?:do you )?mind(?= \w+ing\b)|how about(?= (?:you|\w+ing)\b)"
    r"|i'd (?:love|like|appreciate) it if you(?: could| would)?"
    r"|(?:are you able|any chance you (?:can|could))(?: to)?\b"
    r"|你?(?:能不能|可不可以|能否|能|可以)(?=.*(?:帮|给我|替我|提醒我|叫我|设|定|取消|暂停|备份|把))"
)
_POLITE = (
    rf"{_ASKING_NICELY}|(?:pl(?:ease|eaze|s|z)|kindly|just(?! now)|go ahead and|let's|help me(?! remember)(?: to)?)\b"
    r"|i(?:'d| would)? (?:like|want|need|love) you to\b"
    r"|请(?![假客求问])你?|麻烦你?|劳驾|拜托|你?[帮替]我(?![记]得(?!,))|帮忙|我(?:想要?|要|需要|希望)(?:让|请)?你去?"
)
_THANKS = (
    r"(?<!say )(?<!give )(?<!send )\b(?:pl(?:ease|s|z)|thanks?(?: you)?|thx|(?<=[,.!?] )(?:ta|cheers)"
    r"|for me|will you|would you|ok(?:ay)?(?=\?))"
    r"|(?<![说声])谢谢你?|[好行]吗|可以吗|好不好|(?<![酒网贴书水])吧|[啊呀哦哈啦]"
)
_YES = (
    r"y|ye[sp]|yeah?|yup|sure|ok(?:ay)?|confirm(?:ed)?|correct|right|go ahead|go for it|do it|do that|do so|save it"
    r"|proceed"
    r"|sounds good|looks good|that's (?:right|fine|correct)|fine|absolutely|of course|please(?: do)?"
    r"|thanks?(?: you)?(?<!^thanks)(?<!^thank you)"
    r"|是的?|对的?|好的?|行|可以|确[认定]|没错|没问题|要|嗯+|同意|执行|保存|就这样|就这么办|[吧啊呀]|(?<!^)谢谢"
)
_NO = (
    r"n|no|nope|nah|cancel(?: that| it)?|never ?mind|forget (?:about )?(?:it|that)|don't(?: do it)?|do not|stop"
    r"|abort|not now|leave it|none(?: of (?:them|those))?|neither(?: one)?|都不[是要对]"
    r"|(?<!^)thanks?(?: you)?|不|不用|不要|不是|不对|不行|不必|否|别|算了|取消|先不|[了吧啊]|(?<!^)谢谢"
)
_AUXILIARY = r"(?:is|are|was|were|am|do|does|did|have|has|had|will|would|should|shall|can|could|may)(?:n't)?"
_QUESTION = (
    rf"^[¦, ]*(?:(?:what|which|who|whose|why|how|where)(?:'?s|'re)?\b(?! about)|when(?:'s| {_AUXILIARY})\b"
    r"|any(?:thing)?\b"
    r"|(?:is|are|was|were|am|does|did|has|will|would|should|shall|can|could)(?:n't)?(?![\w-])"
    r"|(?:do|have|had|don't) (?:i|you|we|they|any)\b)"
    r"|^(?:tell|remind|show) me (?:again )?(?:what|which|who|why|how|where|whether)\b|^i (?:wonder|was wondering)\b"
    r"|\bi(?:'d| would)? (?:like|want|need) to know (?:what|which|why|how|where|whether|when)\b|^explain\b"
    r"|[吗呢么][?.!]*$|什么|怎[么样]|如何|为啥|为何|哪|多少|多久|几[个点次条号]|啥|是不是|请问|[了过]没有?[?.]*$"
    r"|要不要|该不该|会不会|能不能"
)
_REMINDER_TEXT = (
    r"(?<=提醒我)(?![的了过什啥哪吗几]).+|(?<=叫我)(?![的了过什做干吗]).+|(?<=remind me )(?:to|that|about) .+"
)
_CHECKED_QUESTION = (
    r"(?:检[查测]|看看|看一?下|确认|测试?|探测|监控)(?![了过的])[^,]*[ⓅⓊ器][^,]*|[ⓅⓊ][^,]*(?=,.*(?:通知|告诉|提醒)我)"
)
_ERRAND = (
    r"^[¦, ]*(?:(?:tell|show) me|check|read|summari[sz]e)\b"
    r"|^[¦,]*(?:帮我)?(?:告诉我|检[查测]|看看|[看查读]一?下|读取|总结|汇总|概括|分析)"
)
_ORDERS = (
    r"^[¦, ]*(?:remind|set|wake|back ?up|run|check|watch|monitor|cancel|pause|turn|delete|alert|notify|schedule|add)\b"
)
_REFUSAL = (
    r"(?:^|[¦,] ?)(?:(?:i |you )?(?:don'?t|do not|never|no longer|won't|needn't"
    r"|shouldn't)\b(?! (?:let me |you )?forget| want to (?:forget|miss))"
    r"|(?:there's |there is )?no (?:need|more|(?:alarm|reminder|backup)s?)\b)"
    r"|(?:^|[¦,]|以后|今后|我|你|先|千万|暂时)(?:就|都|也)?"
    r"(?:不要|不用|不必|不需要|不想|无需|别(?![的人墅])|不再|甭)(?!(?:让我)?忘)"
)
_TALK = (
    r"\b(?:used to|said|says|told|tells|asked|wonder(?:ing)?|thinking|thought|considering|suppose|imagine|pretend"
    r"|what if|if i (?:were|said|wanted)"
    r"|wish|forgot to|tried|trying|failed to|for example|e\.g|translate|how to|the (?:phrase|sentence)|yesterday"
    r"|last (?:night|week|year|month)|ago)\b"
    r"|以前|曾经|过去|原来|本来|昨[天晚]|前天|上(?:周|个?月|次)|去年|已经|刚才|听说|据说|假[如设]|比如|例如|翻译"
    r"|考虑|犹豫|也许|忘了(?<!别忘了)(?<!要忘了)(?<!我忘了)|如果我(?:想|要|说)|说(?!明)"
)
_REPORTED = r"(?:said|says|told me|wrote|for example|translate\b.*|imagine|suppose|说|比如|例如|翻译.*)[,:]"
_CLAUSE_BREAK = r"[,;!?]|(?<!\d)[:.]|[:.](?!\d)| - |\bso\b"
_SUBJECT = (
    r"\b(?:he|she|they|people|someone|somebody|everyone|nobody|who|which|might|maybe|usually|always|normally|already"
    r"|often|never|not|n't"
    r"|(?:i|we)(?!(?:'d| would| also| really| just)* (?:like|want|need|love|require)\b)"
    r"|my (?:old |last |previous |other )?\w+ (?:runs|backs|checks|sends|will|would|can|to|should(?! be)|wants?"
    r"|likes?|has|had|is|was|does))\b"
    r"|[他她]|别人|有人|大家|朋友|同事|邻居|老[板师婆公]|[爸妈哥姐弟妹爷奶]|儿子|女儿|医生|室友|通常|一般|平时|总是"
    r"|一直|经常|习惯|可能|打算|没有?|不会"
    r"|(?<![帮给替为让叫醒诉知])我们?(?![们的]|¦?(?:想|要|需要|希望|得))"
)
_PROSE = r"(?:(?!\b(?:but|if|unless|except|only|until|provided)\b|如果|要是|除非|除了|只[有在]|但)[^¦,;ⓅⓇⓊⒸⓆⒺ])"
_REASON = (
    rf"^(?:{_PROSE}|,)+?(?:(?<!or )\bso\b(?! (?:long|far|that)\b)|所以)"
    rf"|(?:\bbecause\b|, ?since\b|\bso(?= (?:that|it|i|we)\b)|(?:^|(?<=,))(?:因为|免得|以免|以防))"
    rf"{_PROSE}+(?=[,;]|$)"
)
_LEAD_IN = (
    r"\b(?:i|we|you|d|would|like|want|need|love|to|a|an|the|and|then|also|please|just|can|could|will|should|be|me|my"
    r"|it|that|is|of|from|in|into|onto|on|for|at"
    r"|set|up|setup|make|sure|create|add|schedule|do|take|run|start|keep|have|get|put|give|send|new|remember|don't"
    r"|forget|let's|now|task|job|automatic(?:ally)?"
    r"|regular(?:ly)?|going|forward|everything|all|files?|folder|directory|contents?|stuff|full|incremental|quick"
    r"|another|one|arrange|configure|perform|kick|off)\b"
    r"|我们?|你|[想要需希望请帮给替把将都就也再得的地去在从往向对为做个一下次份这那里面中和]|麻烦|记[得住着]"
    r"|别忘[了记]|不要忘[了记]|自动|定[时期]|准时|按时|以后|今后|往后|到时候?"
    r"|设[置定]?|创建|新建|建立?|添加|增加|安排|进行|执行|目录|文件夹?|所有|全部|内容|东西|数据|任务|增量|完整|务必"
    r"|一定|然后|能|可以"
)


def plain(text: str) -> Sentence:
    """The sentence without its greetings, "please" and "could you"."""
    whole = Sentence.of(text)
    name = whole.find(_CALLED_BY_NAME)
    sentence = whole.slice(name.end()) if name and not find_phrases(whole.slice(*name.span()), expected=True) else whole
    sentence = sentence.trim(leading=f"{_GREETING}|{_POLITE}", trailing=_THANKS)
    if not sentence:
        return whole
    if whole.find(_ASKING_NICELY):
        return sentence.trim(trailing="[吗么]")
    return (
        Sentence.of(f"{sentence.text}?")
        if whole.find(r"\?[ !]*$") and not whole.find("[好行以]吗|好不好")
        else sentence
    )


def is_yes(sentence: Sentence) -> bool:
    return bool(sentence.find(rf"^(?:(?:{_YES})(?![a-z])[ ,.!]*)++$"))


def is_no(sentence: Sentence) -> bool:
    return bool(sentence.find(rf"^(?:(?:{_NO})(?![a-z])[ ,.!]*)+$"))


def is_question(sentence: Sentence) -> bool:
    """A question inside a reminder's own text does not count, nor one that is to be answered on a schedule."""
    opening = next((phrase.when for phrase in find_phrases(sentence) if phrase.start == 0), None)
    if opening and opening.recurs and without_times(sentence).find(_ERRAND) and not sentence.find("[吗?]$"):
        return False
    frame = without_times(sentence.drop(f"{_REMINDER_TEXT}|{_CHECKED_QUESTION}|{_ASKING_NICELY}"))
    if frame.find(_QUESTION) or sentence.find(
        r"(?:会|有没有|是否|[^为]了|过).*提醒我.*[吗?]$|提醒我(?!问|看|确认|检查|查).*了[吗没]\??$"
    ):
        return True
    return bool(sentence.find(r"\?$")) and not frame.find(f"{_ORDERS}|remind me|提醒我")


def is_refusal(sentence: Sentence) -> bool:
    """As in "don't back it up". A "don't" in a later clause, after the request itself, is a condition on it."""
    frame = without_reasons(without_times(sentence)).trim(leading="from now on|please")
    refusal = frame.find(_REFUSAL)
    return bool(refusal and not frame.slice(0, refusal.start()).drop(_LEAD_IN + "|[ⓅⓇⓊ]"))


def footing(sentence: Sentence, cue_start: int, *, known: str = "(?!)") -> Footing:
    """Judge a cue word by what comes before it in its clause: only a lead-in, or someone else's doings."""
    before = sentence.slice(0, cue_start)
    clause = before.slice(max((mark.end() for mark in before.find_all(_CLAUSE_BREAK)), default=0))
    lead_in = without_times(clause)
    if before.find(_REPORTED) or clause.find(_TALK) or lead_in.find(_SUBJECT):
        return "talk"
    return "unsure" if lead_in.drop(f"{known}|{_LEAD_IN}|[ⓅⓇⓊⒸⒺ']") else "request"


def is_talk(sentence: Sentence) -> bool:
    """Whether the sentence opens as a story about someone, or about the past."""
    opening = without_times(sentence).trim()
    subject = opening.find(_SUBJECT)
    return bool(sentence.find(_TALK) or (subject and subject.start() < 3))


def without_lead_in(sentence: Sentence) -> Sentence:
    """Without the small words that any request may have."""
    return sentence.drop(_LEAD_IN)


def without_reasons(sentence: Sentence) -> Sentence:
    """Why it is wanted changes nothing. A clause with a time, a value or a condition is no mere reason."""
    return sentence.drop(_REASON)


def without_times(sentence: Sentence) -> Sentence:
    return without_phrases(sentence, find_phrases(sentence))
