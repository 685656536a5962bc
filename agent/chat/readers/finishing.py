"""What every new task has in common: who is told, and the check that no word of weight went unused."""

import re

from agent.chat import mood
from agent.chat.knowledge import Knowledge
from agent.chat.request import Request
from agent.chat.steps import Save
from agent.chat.timing import ask_to_leave_out, clause_at
from agent.language.sentence import HAN, Sentence

TELL_ME = (
    r"\b(?:(?:tell|alert|notify|warn|ping|message|text|e-?mail|mail|remind|inform|page|buzz) (?:me|us)"
    r"|let (?:me|us) know"
    r"|(?:send|give|shoot|drop) (?:me|us) an? (?:\w+ )?(?:e-?mail|mail|alert|notification|message|warning|note"
    r"|heads[ -]up|shout|ping)"
    r"|(?:send|raise) an? (?:e-?mail|alert|notification|warning)"
    r"|(?:i(?:'d| would)? )?(?:want|like|need) (?:to (?:know|be (?:told|alerted|notified|warned))"
    r"|(?:to get )?an? (?:alert|notification|warning|heads[ -]up|e-?mail|message))"
    r"|(?:alert|notify|warn|shout|holler|yell|complain|speak up|say so|flag it)(?= (?:if|when|whenever|on|at)\b))\b"
    r"|(?:通知|告诉|提醒|警告|告知|提示|叫|喊)我们?(?:一[下声])?|[跟和给]我说(?:一[下声])?"
    r"|(?:给我)?发(?:一?[个封条])?(?:邮件|消息|通知|警报|告警|提醒)(?:给我)?|报警|告警|(?<=就)(?:通知|提醒)"
)
_BY_MAIL = (
    r"\b(?:e-?mail|mail) (?:me|us|it to me)\b|\b(?:by|via|through|over|an?) e-?mail\b|\bto my (?:e-?mail|inbox)\b"
    r"|[发用]送?(?:一?[个封])?(?:电子)?邮件|(?:通过)?邮件(?=通知|提醒|告诉|发)|发?到我的?邮箱"
)
_CHANNEL = r"\b(?:by|via|through|over|on|using|to) (?:my )?{name}\b|(?:通过|用|发到|在){name}上?"
_REPORT_BACK = (
    rf"(?:{TELL_ME})(?: (?:if|when|once|whether|after) (?:it|that|anything|something|the \w+)(?:'s| is| has| ever)? ?"
    r"(?:fails?|goes wrong|breaks|done|finishe[sd]|completes?|works))?"
    r"|\b(?:if|when) (?:it|that|anything)(?:'s| is)? (?:fails|goes wrong|done|finishe[sd])|\bon failure\b"
    r"|(?:如果|要是)?(?:失败|出错|完成|做完|结束|好)(?:了|后|之后|时|的话)*就?(?=.{0,6}(?:通知|告诉|提醒|发))"
)
_WEIGHTY = (
    r"[ⓅⓇⓊⒸⓆ\d]|\b(?:not|don't|no|never|without|only|but|instead|encrypt\w*|compress\w*|zip\w*|delete|remove|wipe"
    r"|restart|reboot|shut|stop|kill|move|clean|retry)\b"
    r"|加密|压缩|打包|删|清[理空除]|重启|关机|停[止掉]|不[要用含包]|别|[只仅]|但|重试"
)
_MOST_UNKNOWN_WORDS = 2


def without_delivery(sentence: Sentence, knowledge: Knowledge) -> Sentence:
    """The sentence without "by e-mail" and the like. "E-mail me" stays, as it is also a cue."""
    names = "|".join(name for name in knowledge.config.channel_names if name.isalnum())
    rest = sentence.drop(
        r"\b(?:by|via|through|over) e-?mail\b|\bto my (?:e-?mail|inbox)\b|(?:[发用]|通过)?邮件(?=通知|提醒|告诉)"
    )
    rest = rest.drop(r"(?<=mail me )(?:at|on) Ⓔ")
    return rest.drop(_CHANNEL.format(name=f"(?:{names})")) if names else rest


def without_report_back(sentence: Sentence) -> Sentence:
    """Every task reports its failures, so "and tell me if it fails" asks for nothing more."""
    return sentence.drop(_REPORT_BACK)


def routed(save: Save, request: Request, knowledge: Knowledge, frame: Sentence) -> Save:
    """Send the task's notices where `frame`, the sentence without a reminder's own text, asked."""
    config = knowledge.config
    channel = next((n for n in config.channel_names if n.isalnum() and frame.find(_CHANNEL.format(name=n))), None)
    remarks = []
    if frame.find(f"{_BY_MAIL}|Ⓔ"):
        channel = config.notifications.mail_channel
        if not channel:
            remarks.append(request.say("receipt.no_mail"))
        elif addresses := frame.values("Ⓔ"):
            remarks.append(request.say("receipt.mail_address", address=addresses[0].text, channel=channel))
    spec = save.spec.model_copy(update={"channel": channel})
    return save.model_copy(update={"spec": spec, "remarks": [*save.remarks, *remarks]})


def accounted(save: Save, request: Request, rest: Sentence, vocabulary: str) -> Save:
    """Ask about unused words that could change the meaning; show the plan first if many others are unknown."""
    rest = mood.without_reasons(rest).drop(rf"(?:\b(?:to|at) )?Ⓔ|{_BY_MAIL}")
    unknown = mood.without_lead_in(rest.drop(vocabulary))
    if weighty := unknown.find(_WEIGHTY) or rest.find("不要(?!忘)"):
        is_same = rest.find(re.escape(weighty[0]))
        ask_to_leave_out(request, rest, is_same.start() if is_same else 0)
        return save
    doubtful = [value.text for value in request.sentence.values("ⓅⓇ") if value.is_doubtful]
    doubtful += [
        request.sentence.value_at(match.start()).text
        for match in request.sentence.find_all(r"Ⓟ (\w+)")
        if (
            unknown.find(rf"\b{match[1]}\b")
            or request.sentence.value_at(match.start()).text.lower().endswith(("/my", "/our", "/the"))
        )
        and not request.sentence.value_at(match.start()).written.endswith(tuple("\"'”"))
    ]
    if doubtful:
        return save.doubting(request.say("ask.path_end", path=doubtful[0]))
    if len(unknown.find_all(f"[a-z]{{2,}}|[{HAN}]{{1,2}}")) <= _MOST_UNKNOWN_WORDS:
        return save
    longest = max(rest.find_all("[^¦,;]+"), key=lambda match: len(match[0]))
    return save.doubting(request.say("ask.unused", words=clause_at(rest, longest.start())))
