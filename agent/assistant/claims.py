"""Recognises a sentence in which the model says that something was, or will be, done."""

import re
from dataclasses import dataclass

from agent.memory.narration.grounding import content_words, invented_value


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE)


_DONE = (
    r"(?:re)?(?:scheduled|set|configured|started|booted|named|moved|installed|stored)|created|added|saved|updated|changed"
    r"|modified|adjusted|edited|deleted|removed|cancell?ed|paused|resumed|stopped|disabled|enabled|(?:de)?activated"
    r"|turned|switched|dimmed|(?:un)?locked|opened|closed|sent|e-?mailed|texted|messaged|called|backed|copied|synced"
    r"|uploaded|downloaded|booked|ordered|reserved|arranged|registered|recorded|noted|logged|marked|cleared|cleaned"
    r"|freed|fixed|executed|run|ran|made|put|placed|initiated|triggered|launched|queued|programmed|automated|applied"
    r"|completed|done|finished|handled|taken care|took care|shut|killed|postponed|snoozed|skipped|notified|alerted"
    r"|reminded|upgraded|mounted|erased|wiped|archived|forgotten|lowered|raised|increased|decreased|paid|bought|muted"
    r"|watered|armed|powered|transferred|established|implemented|planned|confirmed|setup|purged|pruned|renewed"
)
_DO = (
    r"remind|notify|alert|wake|ping|(?:re)?(?:schedul|configur|nam|mov|stor)e?|(?:re)?(?:set|start|boot|install)"
    r"|creat|add|sav|updat|chang|modify|adjust|delet|remov|cancel|paus|resum|stop|disabl|enabl|activat|turn|switch"
    r"|dim|(?:un)?lock|open|clos|send|e-?mail|text|call|back(?:ing)? ?(?:\w+ ){0,3}up|copy|sync|upload|download|book|order"
    r"|arrang|record|not(?:e|ing)|clear|clean|execut|run|monitor|watch|keep(?:ing)? (?:an eye|track|\w+ in mind)|remember"
    r"|tak(?:e|ing) care|handl|shut|let you know|mak(?:e|ing) (?:sure|a note|a backup)|ensur|do (?:that|it|so|this)"
    r"|get (?:that|it|this|right on)|put|initiat|perform|water|check (?:\w+ ){0,5}(?:every|each|daily)"
)
_ASIDE = r"(?:(?:just|now|already|also|successfully|\w+ly|then|all|go(?:ne|ing)? ahead and|went ahead and|be sure to|make sure to) )*"
_THING = (
    r"(?:reminder|alarm|timer|back-?up|task|job|schedule|rule|automation|notification|alert|appointment|event|request"
    r"|setting|preference|change|light|lamp|plug|switch|fan|door|thermostat|heat(?:er|ing)|air condition\w+|ac|service"
    r"|container|server|file|folder|photo|message|e-?mail|note|memory|check|monitoring|everything)s?"
)
_ZH_DO = (
    "设置|设定|设好|设为|安排|创建|新建|建立|添加|加入|加到|保存|记录|记住|记下|更新|修改|更改|改|调|删除|删掉|移除|取消|暂停|恢复|"
    "停止|启动|重启|开启|打开|关闭|关掉|关|锁|发送|发|备份|复制|同步|上传|下载|预约|预订|订|配置|执行|运行|清理|清空|提醒|通知|"
    "叫醒|完成|处理|监控|搞定|办好|定好|設置|設定|創建|刪除|記住|備份|關閉|開啟"
)

# The model speaks of its own deeds: "I've set…", "I'll remind you", "Done."
_OWN = [
    _pattern(rf"\b(?:i|we|hearth)(?:'ve| have| has| had| did)? {_ASIDE}(?P<verb>{_DONE})\b"),
    _pattern(
        rf"(?:\b(?:i|we|hearth)(?:'ll| will| shall|(?:'m| am|'re| are) (?:going|about) to)|\blet me) {_ASIDE}"
        rf"(?:be )?(?:proceed (?:to|with) )?(?P<verb>{_DO})(?:e|\w?ing)?\b"
    ),
    _pattern(rf"\b(?:i'm|i am) {_ASIDE}(?P<verb>{_DO})\w?ing\b"),
    _pattern(
        r"(?:^|[,:;—–-] ?)\W*(?:all |it's |that's |you're (?:all )?|consider it )?(?:done|set|noted|saved|scheduled|sorted|will do|on it)\b(?: now)?\s*(?:[.!,:;—–-]|\W*$)"
    ),
    _pattern(
        r"\byou(?:'ll| will) (?:now )?(?:be (?:reminded|notified|alerted|woken)|(?:get|receive) (?:\w+ ){0,2}(?:reminder|notification|alert))"
    ),
    _pattern(
        r"^\W*(?:(?:ok(?:ay)?|sure|alright)\W+)?(?P<verb>turning|switching|scheduling|setting|starting|restarting|deleting|backing|saving|sending)\b(?!.*\b(?:is|are|can|will|may|means|helps|requires|\w+s (?:a|an|you|it))\b)"
    ),
    _pattern(rf"我(?:们)?(?:已经?|刚刚?|会|将会?|这就|马上|现在就?|正在|来|已經)[^，。]{{0,24}}?(?P<verb>{_ZH_DO})"),
    _pattern(rf"(?:已经?|已經|正在|这就|马上)(?:[为為帮幫给替][你您]|把|将)[^，。]{{0,24}}?(?P<verb>{_ZH_DO})"),
    _pattern(rf"(?:我|[为帮给替][你您])[^，。]{{0,20}}?(?P<verb>{_ZH_DO})[好完]?了"),
    _pattern(
        r"[会将會][^，。]{0,20}?(?P<verb>提醒|通知|叫醒?)[你您]|[你您][会将][^，。]{0,12}收到(?:提醒|通知)|(?:搞定|办好|记住|记下)[了啦]|^搞定"
    ),
]
# A report, which may be true of something in a memory or a tool's result: "The backup has been scheduled".
_REPORTS = [
    _pattern(
        rf"(?:\b{_THING}\b|\byour\b|^\W*(?:it|that|this|they)\b)[^;:]{{0,80}}?"
        rf"(?:(?:\bhas|\bhave|'s) {_ASIDE}been|\bwill {_ASIDE}be|\b(?:is|are) (?:now|being)|'s now|\bwas|\bwere) {_ASIDE}(?P<verb>{_DONE}|on|off|active|running|in place)\b"
    ),
    _pattern(
        rf"\b(?:has|have) {_ASIDE}been {_ASIDE}(?P<verb>(?:re)?(?:scheduled|started)|set up|configured|added to|saved|turned o|switched o|backed up|deleted|cancell?ed)"
    ),
    _pattern(
        rf"(?:(?:\b(?:the|your|this)\b[^;:]{{0,30}}?|^\W*)\b{_THING}\b[^;:]{{0,60}}? (?:is|are)|^\W*(?:it|that)(?:'s| is)) {_ASIDE}(?P<verb>scheduled|set|configured|booked|saved|cancell?ed|paused|complete|done|active|in place)\b"
    ),
    _pattern(
        rf"\b(?:the|your)\b[^;:]{{0,30}}?\b{_THING}\b[^;:]{{0,40}}? will (?:now )?(?P<verb>run|start|go off|ring|fire|happen|occur|turn|remind|take place)\b"
    ),
    _pattern(
        rf"(?:^|[,:;—–-] )\W*(?:\w+ ){{0,2}}{_THING} {_ASIDE}(?P<verb>{_DONE}|complete)\b(?! (?:by|with|in|using|under)\b)"
    ),
    _pattern(rf"^\W*{_ASIDE}(?P<verb>(?=\w+ed\b|sent)(?:{_DONE}))(?::| (?:the|a|an|your|it|for|up|on|off|to)\b)"),
    _pattern(rf"\bsuccessfully (?P<verb>{_DONE})\b|\b(?P<verb2>{_DONE}) successfully"),
    _pattern(rf"(?:已经?|已經)(?:成功|被|为[你您])*(?P<verb>{_ZH_DO})|(?P<verb2>{_ZH_DO})(?:成功|完成|完毕|好了|好啦)"),
    _pattern(rf"(?:任务|备份|提醒|闹钟)[将会][^，。]{{0,20}}?(?P<verb>{_ZH_DO}|进行|响)"),
]
_SCHEDULING = _pattern(r"schedul|remind|notif|alert|wake|\bevery\b|'ll\b|\bwill\b|安排|提醒|通知|定时|每|我[会将]")
_SUPPOSING = _pattern(
    r"\b(?:if|once|when|whether|unless|until|after|before|check that|make sure|ensure|verify|confirm|no|not|nothing|none|never)\b[^,;]*$"
    r"|(?:如果|假如|一旦|是否|确保|确认|检查|没有?|未|不能|无法|不会)[^，；]*$"
)
_ZH_DENIAL = _pattern("没|未|不|无法")
_WRITING = _pattern(
    r"^(?:\W+[\w']+){0,4}?\W+(?:poem|haiku|story|joke|example|summary|recipe|draft|explanation|translation|outline|steps"
    r"|mistake|error|assumption|simple|short|brief)s?\b|^ (?:by|with|through)\b|^(?:.{0,8})(?:例子|示例|步骤|诗|故事)"
)


@dataclass(frozen=True)
class Grounds:
    """What the model has a right to say was done."""

    records: str = ""
    """The memories, input and tool results that it was shown."""
    deeds: str = ""
    """The names, descriptions and results of the owner's tools that it ran, without error, in this turn."""
    was_asked_to_act: bool = True
    """Then a report would be heard as a confirmation, however well a record seems to support it."""


def is_false_claim(sentence: str, grounds: Grounds) -> bool:
    text = " ".join(re.sub(r"[*_`]", "", sentence).replace("’", "'").split())
    if own := _find(_OWN, text):
        return not _was_done(own, grounds)
    if report := _find(_REPORTS, text):
        return not (_was_done(report, grounds) or _is_on_record(text, grounds))
    return False


def _find(patterns: list[re.Pattern[str]], text: str) -> re.Match[str] | None:
    for pattern in patterns:
        for match in pattern.finditer(text):
            is_asking = text.endswith(("?", "？")) and not re.search("[,;，；—]", text[match.end() :])
            is_unreal = bool(_SUPPOSING.search(text, 0, match.start()) or _ZH_DENIAL.search(match[0]))
            # "If you like I'll remind you" is still a promise, and "no problem I've set it" is no denial.
            is_unreal = is_unreal and not (patterns is _OWN and text.isascii())
            if not (is_asking or is_unreal or _WRITING.match(text[match.end() :])):
                return match
    return None


def _was_done(claim: re.Match[str], grounds: Grounds) -> bool:
    if not grounds.deeds:
        return False
    deeds = grounds.deeds.lower()
    if any(word.lower() not in deeds for word in _SCHEDULING.findall(claim.string)):
        return False
    verb = next(filter(None, claim.groupdict().values()), "done").lower()
    is_plain = verb in ("done", "ran", "run", "called", "executed", "completed", "finished", "完成", "执行", "运行")
    return is_plain or verb.removesuffix("ed")[:4] in deeds


def _is_on_record(text: str, grounds: Grounds) -> bool:
    words = content_words(text)
    is_supported = 3 * len(words & content_words(grounds.records)) >= max(1, len(words))
    return not grounds.was_asked_to_act and is_supported and not invented_value(text, grounds.records)
