"""Shell commands, and work for the model on a schedule."""

import shlex

from agent.chat import mood
from agent.chat.knowledge import Knowledge
from agent.chat.readers.finishing import accounted, routed, without_delivery, without_report_back
from agent.chat.request import Request, Unclear
from agent.chat.steps import Save
from agent.chat.timing import timing_from, timing_of
from agent.core.actions import Command, Prompt, PromptInput
from agent.language.sentence import Sentence
from agent.language.times.phrases import clauses, find_phrases, without_phrases

_RUN = r"\b(?:run|execute|exec|launch|invoke|kick off|fire off|trigger|start|call|schedule)\b|运行|执行|跑|调用|启动"
_OBJECT = r"(?:[ :]|\b(?:the|this|my|following|shell|bash|command|script)\b|一[下次遍]|这[个条]|命令|脚本|¦)*"
_PROGRAMS = (
    r"docker|podman|systemctl|apt(?:-get)?|git|rsync|rclone|restic|borg|curl|wget|python3?|bash|sh|sudo|certbot"
    r"|zpool|fstrim|df|du|ls|rm|echo|uptime|find|tar|touch"
)
_UNNAMED = r"\b(?:script|command)\b|脚本|命令"
_VOCABULARY = rf"{_RUN}|\b(?:this|following|shell|bash|command|script|cron)\b|命令|脚本|[遍条]"
_WRITE = (
    r"\b(?:summari[sz]e|summary|digest|briefing|brief me|recap|round-?up|overview|report"
    r"|ask (?:the )?(?:model|ai|llm)|write|draft|translate|analy[sz]e|review|explain|suggest)\b"
    r"|总结|摘要|汇总|概括|简报|[早日周晚]报|报告|汇报|分析|归纳|整理|翻译|写一?[个份篇首段]|生成|推荐"
)
_GIVE = (
    r"^[¦, ]*(?:tell|give|send|show|e-?mail|read|teach) (?:me|us) (?:an?|the|some\w*|what|how|my|one|today's)\b"
    r"|^[¦,]*(?:给我[讲说发来念读编写出]|告诉我.|播报|讲一?个)"
)
_TOOLS = {
    r"\b(?:disks?|server|system|ram|load|uptime)\b|[磁硬]盘|服务器|系统|内存": ["system_status"],
    r"\b(?:tasks?|backups?|jobs?|runs|checks)\b|任务|备份": ["list_tasks", "task_runs"],
}
_FEED = r"\b(?:rss|atom|feeds?)\b|订阅"


def read_command(request: Request, knowledge: Knowledge) -> Save | None:
    sentence = request.sentence.trim()
    cue = sentence.find(_RUN)
    has_schedule = request.trigger or any(p.when.names_time or p.when.recurs for p in find_phrases(sentence))
    if not cue and not (sentence.find("Ⓒ") and has_schedule):
        return None
    start = cue.start() if cue else sentence.words.index("Ⓒ")
    if mood.footing(sentence, start) == "talk" or sentence.find(f"(?:{_RUN})[了过]"):
        return None
    found = _command(sentence, cue.end() if cue else start)
    if not found and has_schedule and sentence.slice(start).find(_UNNAMED):
        found = _asked_for(request), sentence
    return command_of(request, knowledge, *found) if found else None


def command_of(request: Request, knowledge: Knowledge, command: str, rest: Sentence) -> Save:
    rest, folder = without_report_back(without_delivery(rest, knowledge)), None
    if inside := rest.find(r"\b(?:in|from|inside) Ⓟ|在Ⓟ(?:目录)?[下里中]?"):
        folder, rest = rest.slice(*inside.span()).values("Ⓟ")[0].text, rest.without(*inside.span())
    timing = timing_of(request.about(rest), machine_hours=True)
    save = timing.save(request, Command(command=command, cwd=folder))
    if timing.rest.find("[ⓅⓇⓊⒸ]"):
        save = accounted(save, request, timing.rest, _VOCABULARY)
    return routed(save, request, knowledge, request.sentence.drop("Ⓒ"))


def read_prompt(request: Request, knowledge: Knowledge) -> Save | None:
    """Only work for later is a task. "Summarise this" is a question for the assistant."""
    sentence = request.sentence.trim()
    phrases = [p for p in find_phrases(sentence) if p.when.recurs or p.when.delay or p.when.clocks]
    rest = without_phrases(sentence, phrases)
    cue = sentence.find(_WRITE)
    is_later = (
        request.trigger or any(p.when.recurs or p.when.delay for p in phrases) or (phrases and sentence.find("[ⓅⓊⒸ]"))
    )
    if not is_later or not (cue or rest.find(_GIVE)) or (cue and mood.footing(sentence, cue.start()) == "talk"):
        return None
    is_timed = request.trigger or any(
        p.when.names_time or p.start == 0 or p.end == len(sentence.words) for p in phrases
    )
    if not is_timed:  # "write a weekly meal plan"
        return None
    save = prompt_of(request, knowledge)
    # "Write the report every Friday" may be the user's own errand, and "give me" leaves no such doubt.
    is_sure = rest.find(_GIVE) or sentence.find("[ⓅⓊⒸ]|summar|digest|brief|总结|摘要|汇总|简报|给我|\\bme\\b")
    return save.model_copy(update={"confirm": save.confirm or not is_sure})


def prompt_of(request: Request, knowledge: Knowledge) -> Save:
    sentence = without_delivery(request.sentence.trim(), knowledge)
    found = find_phrases(sentence)
    phrases = [p for p in found if p.when.recurs or p.when.delay or p.when.clocks] or found
    words = without_phrases(sentence, phrases).trim()
    timing = (
        timing_of(request.about(words.slice(0, 0)))
        if request.trigger
        else timing_from(request, clauses(phrases), words)
    )
    prompt = Prompt(prompt=words.text, input=_input(words), tools=_tools(words))
    return routed(
        timing.save(request, prompt, confirm=len(words.values("ⓅⓊⒸ")) > 1), request, knowledge, request.sentence
    )


def _command(sentence: Sentence, cue_end: int) -> tuple[str, Sentence] | None:
    """The command, and the sentence without it. One with no backticks runs up to the time words."""
    if quoted := sentence.find("Ⓒ"):
        return sentence.value_at(quoted.start()).text, sentence.without(*quoted.span())
    after = sentence.slice(cue_end)
    end = min((phrase.start for phrase in find_phrases(after) if phrase.start > 1), default=len(after.words))
    match = after.slice(0, end).find(
        rf"^{_OBJECT}(Ⓠ|(?:Ⓟ|(?:{_PROGRAMS})\b(?! (?:backup|check|task|job|container)s?\b))(?:(?!, | and )[ -~ⓅⓇⓊⓆ])*)"
    )
    if not match or (
        match[1] == "Ⓠ" and not after.find(r"command|命令") and " " not in after.value_at(match.start(1)).text
    ):
        return None
    words = after.slice(*match.span(1)).trim(trailing=r"\b(?:script|please)")
    rest = sentence.without(cue_end + match.start(1), cue_end + match.end(1))
    if words.words in ("Ⓠ", "Ⓟ"):
        text = words.value_at(0).text
        return shlex.quote(text) if " " in text and words.words == "Ⓟ" and " -" not in text else text, rest
    return words.text, rest


def _asked_for(request: Request) -> str:
    if not (answer := request.answer("command")):
        raise Unclear("command", request.say("ask.command"))
    return next((value.text for value in answer.values("Ⓒ")), answer.text)


def _input(words: Sentence) -> PromptInput | None:
    if commands := words.values("Ⓒ"):
        return PromptInput(command=commands[0].text)
    if urls := words.values("Ⓤ"):
        is_feed = words.find(_FEED) or any(mark in urls[0].text.lower() for mark in ("rss", "atom", "feed", ".xml"))
        return PromptInput(feed=urls[0].text) if is_feed else PromptInput(url=urls[0].text)
    return next((PromptInput(file=path.text) for path in words.values("Ⓟ")), None)


def _tools(words: Sentence) -> list[str]:
    """A scheduled run gets only the tools that its task lists, and these only read."""
    return [tool for pattern, tools in _TOOLS.items() if words.find(pattern) for tool in tools]
