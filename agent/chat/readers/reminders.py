"""Reminders, alarms, timers and appointments. The hard part is which times are the schedule and which are text."""

import re
from dataclasses import replace

from agent.chat import mood
from agent.chat.knowledge import Knowledge
from agent.chat.readers.finishing import routed, without_delivery
from agent.chat.request import Request, Unclear
from agent.chat.steps import Save
from agent.chat.timing import Timing, ask_to_leave_out, check_nothing_left, timing_from
from agent.core.actions import Notify
from agent.language.sentence import Sentence
from agent.language.times.phrases import Phrase, clauses, find_duration, find_phrases, without_phrases
from agent.language.times.when import When

_MAKE = r"\b(?:set(?: up)?|setup|make|create|add|put(?: in| on)?|place|fix|start|schedule|ring|give me|get me|send me|need|want|like|turn on)"
_MAKE_ZH = "(?:设[置定]?|定|订|创建|新?建立?|添加|增加|加|来|上|开|弄|调|给我|需要|我要|启动|开始)"
_ALARM = r"(?:alarms?(?: clock)?|alam|wake[ -]?up(?: call| alarm)?)"
_NOUN = rf"(?:(?:reminder )?{_ALARM}|reminders?(?: alert)?|alert|timer|countdown|notification)"
_NOUN_ZH = "(?:(?:提醒)?闹[钟铃]|[计定]时器|倒计时|提醒(?!我)(?:事项)?)"
_EVENT = r"(?:appointment|meeting|event|birthday|party|lunch|dinner|call|interview|class|flight|visit|deadline|exam)"
_REMIND = (
    r"\b(?:remind (?:me|us)|(?:don'?t|do not) let me forget|make sure (?:that )?i (?:don'?t forget|remember)|help me remember|be reminded|i (?:don't want to|mustn't) forget)\b"
    r"|提醒(?:一下)?我们?(?:一[下声])?|别让我忘[了记]?"
)
_CUES = [
    _REMIND,
    r"\b(?:wake|get) (?:me|us) up\b|\bwake (?:me|us)\b|\balarm me\b|叫醒我|唤醒我|[叫喊]我起[床来]|把我叫[醒起]来?",
    rf"{_MAKE}\b(?: [\w':.-]+){{0,5}}? {_NOUN}\b|^(?:an? |new )?(?:[\w:.-]+ ){{0,3}}?{_NOUN}\b(?! (?:is|was|went|did\w*|has|keeps?|status|times?|clocks)\b)",
    rf"{_MAKE_ZH}.{{0,30}}?{_NOUN_ZH}|^(?:.{{0,12}}的)?{_NOUN_ZH}(?![响没不还太是坏])|[计定]时(?=[\d一二两三四五六七八九十半])|倒计时|(?<=[钟时秒])[计定]时器?$",
    r"\b(?:ping|nudge|buzz|alert|notify|tell|call|ring|text|message|e-?mail|warn|poke|bug|prompt) (?:me|us)\b(?! (?:an?|the|some\w*|what|how|about (?:my|your))\b)|\blet me know\b"
    r"|\b(?:give|send|shoot) me an? (?:nudge|ping|shout|heads[ -]up|message|note|text|e-?mail)\b|(?:叫|喊|通知|提示|催|告诉)(?:一下)?我(?:一[下声])?|[跟和]我说一?声?",
    r"\b(?:remind|(?:remember|don'?t forget) to)\b|提醒(?:一下)?|记得|别忘[了记]|不要忘[了记]",
    rf"^(?:add|put|schedule|book|set|make|create|pencil in|flag|mark)\b(?=.*\b(?:{_EVENT}|calendar)\b)|^i(?: have|'ve got)(?= an? (?:\w+ ){{0,2}}{_EVENT}\b)"
    r"|^(?:添加|安排|加)(?=.*(?:日程|日历|会议|预约))",
]
_REMIND_ME, _WAKE, _SET, _SET_ZH, _CONTACT, _BARE, _APPOINTMENT = range(len(_CUES))
_OWN_TEXT = rf"^(?:(?!\b(?:if|when|whenever|once)\b|如果|要是|一旦|就|[ⓅⓊⒸ]).)*?(?:(?:{_REMIND})(?! ?(?:if|when|whenever|如果|$))|\breminder\b.* to\b)"
_TEXT_STARTS = r"\b(?:to|that|about|of|saying|re)\b|:(?!\d)"
_FRAME = (
    rf"{_MAKE}\b(?: (?:me|an?|my|the|new|another|recurring|repeating))*|\b(?:(?:an?|my|the|new) )*{_NOUN}\b(?: set\b)?|\b(?:to )?(?:go off|ring)\b"
    rf"|^i(?:'d| would)?\b|{_MAKE_ZH}(?:[一1]?[个项条]|一下|我的|新的|嗯)*|的?{_NOUN_ZH}(?:设[置定])?[为在到会]?|[计定]时|响(?:[一1]次)?|直到删除"
)
_LEADING = (
    r"(?:to|that|about|of|off|for|saying|re|please|and|so|i need to|i have to|i must|it's time to|it is time to|when it(?:'s| is)|can you|could you)\b"
    r"|要|该|记得|一下|关于|[为在]$|的|我$|只$|请|帮我|到时候?|麻烦你?|别忘了"
)
_TRAILING = r"\b(?:please|for|on|at|and|so|can you|could you|(?:to|in|on) my calendar|it will be|remember to)|[的吧啊哦呀]|记得|到时候?|请|帮我|麻烦你?|你|别忘了"
_DESCRIBES = r"\b(?:the|my|our|his|her|their|an?|about|from|of|is|are|was|be|due|until|by|before|after|since)(?: (?:at|on|in))? $"
_NOUN_FOLLOWS = (
    r"'?s\b| (?!(?:to|that|about|and|at|on|in|so|please|for|with|because|if|i|when|remind)\b)[a-z]|的(?!提醒|闹钟)"
)
_CONDITION = r"\b(?:unless|except|if|when(?! it(?:'s| is) ¦)|whenever|only|but|before|after|until|during|while)\b|除[了非]|如果|要是|只有|之[前后]|以前"


def has_own_text(sentence: Sentence) -> bool:
    """In "remind me to back up /a to /b" the backup is only text; in "if /a is full, remind me" it is the task."""
    return bool(sentence.find(_OWN_TEXT))


def read(request: Request, knowledge: Knowledge) -> Save | None:
    sentence = without_delivery(request.sentence, knowledge).drop(r"\bfrom now on\b|^以后|^今后").trim()
    kind, cue = next(((kind, cue) for kind, pattern in enumerate(_CUES) if (cue := sentence.find(pattern))), (0, None))
    if not cue:
        return None
    if kind == _REMIND_ME and (frame := sentence.slice(0, cue.start()).find(f"{_CUES[_SET]}|{_MAKE_ZH}.*{_NOUN_ZH}")):
        sentence = _without_frame(sentence, *frame.span())  # "set an alarm for 5pm to remind me to…"
        cue = sentence.find(_REMIND) or cue
    is_set = kind in (_SET, _SET_ZH)
    text_start = _text_start(sentence, cue, is_set)
    phrases, is_unsure = _schedule_phrases(sentence, cue.start(), text_start)
    if not _is_reminder(request, kind, sentence, cue, phrases):
        return None

    before, inside, after = (
        _unscheduled(sentence, phrases, *span) for span in ((0, cue.start()), cue.span(), (cue.end(), None))
    )
    said = clauses(phrases)
    if is_set:
        said, inside, after = _with_countdown(said, inside, after)
    text = _text(
        inside.drop(_FRAME) if is_set else None,
        after.drop(_FRAME) if kind == _SET_ZH and not phrases else after,
        before,
    )
    footing = mood.footing(sentence, cue.start(), known=f"{_FRAME}|ensure|remind")
    if footing == "talk" and (
        text.text != _tidied(before).text or not phrases or mood.is_talk(before.drop(r"\bi\b|我"))
    ):
        return None
    if phrases:
        _check_conditions(request, sentence, phrases, text_start)
    is_waking = kind == _WAKE or bool(sentence.find(r"\b(?:wake|get up)|起床"))
    timing = _timing(request, [_waking(when) if is_waking else when for when in said], text)
    message = text.text if text and kind != _WAKE else _default_text(request, kind, sentence, text)
    is_unsure |= footing != "request" and bool(_tidied(after)) and kind != _APPOINTMENT
    is_unsure |= kind == _APPOINTMENT and cue[0].startswith("i")
    save = timing.save(request, Notify(message=message), confirm=is_unsure)
    frame_end = request.sentence.find(r"\b(?:to|that|about)\b(?! my (?:e-?mail|inbox))|(?<=提醒我)")
    frame_words = request.sentence.slice(0, frame_end.start() if frame_end else None)
    return routed(
        save, request, knowledge, request.sentence if request.sentence.find(r"(?:by|via) \S+$") else frame_words
    )


def as_reminder(request: Request) -> Save:
    """Read the whole sentence as a reminder's time and text, though it has no cue."""
    phrases, _ = _schedule_phrases(request.sentence, 0, 0)
    text = _tidied(without_phrases(request.sentence, phrases))
    return _timing(request, clauses(phrases), text).save(request, Notify(message=text.text or request.text))


def _is_reminder(request: Request, kind: int, sentence: Sentence, cue: re.Match[str], phrases: list[Phrase]) -> bool:
    """The weaker cues, such as "tell me" and 记得, make a reminder only with a time, and a fitting one."""
    when = sum(clauses(phrases), When())
    if kind == _CONTACT:
        after = _unscheduled(sentence, phrases, cue.end(), None).trim()
        is_telling = (
            not after or after.find(r"^(?:to|that|about|when it)\b") or not cue[0].startswith(("tell", "let", "告诉"))
        )
        return bool(
            is_telling
            and (
                when.names_time
                or when.recurs
                or request.trigger
                or cue[0].startswith("alert")
                or (when.names_day and not cue[0].startswith(("tell", "let", "告诉")))
            )
        )
    if kind == _BARE:
        return (
            bool(phrases)
            and not when.immediately
            and not sentence.find(r"\bremind (?!me|us|the|about|to|at|in|on)\w+|我还?记得|提醒[他她]")
        )
    if kind == _APPOINTMENT:
        return bool(phrases) or not cue[0].startswith("i")
    if kind in (_SET, _SET_ZH) and not sentence.slice(*cue.span()).find(f"^{_MAKE}|^{_MAKE_ZH}"):
        return bool(phrases or find_duration(sentence) or sentence.find(rf"^{_NOUN}(?: set|:|$)"))
    return not sentence.find("提醒我[了过的]|[关开]灯设置")


def _without_frame(sentence: Sentence, start: int, end: int) -> Sentence:
    for match in reversed(sentence.slice(0, end).find_all(_FRAME)):
        sentence = sentence.without(*match.span()) if match.start() >= start else sentence
    return sentence.drop(r"\bto (?=remind me)")


def _text_start(sentence: Sentence, cue: re.Match[str], is_set: bool) -> int:
    """Where the reminder's own words begin: past the cue, and past any times that follow it directly."""
    position = cue.end()
    for phrase in find_phrases(sentence):
        between = sentence.slice(position, max(position, phrase.start))
        if phrase.end > position and not (between.drop(_FRAME) if is_set else between).drop(
            r"\b(?:for|up|please|again)\b"
        ):
            position = phrase.end
    return position


def _schedule_phrases(sentence: Sentence, cue_start: int, text_start: int) -> tuple[list[Phrase], bool]:
    """The phrases that are the schedule, and whether others could as well have been."""
    phrases = [phrase for phrase in find_phrases(sentence) if not _is_idle(phrase)]
    chosen = [phrase for phrase in phrases if phrase.start < text_start]
    leading = [phrase for phrase in chosen if phrase.end <= cue_start]
    if len(chosen) > 1 and _overlap(chosen[-1].when, sum(clauses(chosen[:-1]), When())):
        # 8点提醒我9点开会, or "I fly at 9am, remind me at 6am"
        is_story = (
            bool(sentence.slice(leading[-1].end, cue_start).drop("[都也就]|记得|请|帮我").trim()) if leading else False
        )
        rivals = chosen[-1:] if is_story else leading or chosen[:-1]
        chosen = rivals if len(clauses(chosen)) == 1 or is_story else chosen
        return chosen, is_story and any(p.when.names_day for p in leading) and not (
            chosen[0].when.names_day or chosen[0].when.delay
        )
    head = sum(clauses(chosen), When())
    if head.clocks and leading == chosen and sentence.slice(cue_start).find("^[^a-z]") and not head.lead:
        return chosen, False
    is_unsure = False
    for phrase in reversed([phrase for phrase in phrases if phrase.start >= text_start]):
        when, so_far = phrase.when, sum(clauses(chosen), When())
        is_text = _is_part_of_text(sentence, phrase) and not (so_far.lead and not so_far.clocks)
        if is_text and (so_far.names_time or _is_possessive(sentence, phrase) or when.recurs):
            continue
        if _completes(so_far, when):
            chosen.append(phrase)
            is_unsure |= is_text and when.names_time
        else:
            is_unsure |= not is_text and not head.names_time and when.names_time
    return sorted(chosen, key=lambda phrase: phrase.start), is_unsure


def _is_idle(phrase: Phrase) -> bool:
    return phrase.when == When(immediately=True)


def _overlap(one: When, other: When) -> bool:
    return (one.names_time and other.names_time) or (one.names_day and other.names_day and not one.recurs)


def _completes(so_far: When, when: When) -> bool:
    if when.end or when.without or when.lasting or (when.start and not when.recurs):
        is_bound = not (when.clocks or when.recurs or when.names_day) or so_far == When()
        if is_bound:
            return so_far.recurs or so_far == When()
    if so_far.delay or _overlap(so_far, when) or (so_far.recurs and (when.recurs or when.delay)):
        return False
    if when.parts and not when.names_time and not when.names_day:
        return not so_far.parts and all(clock.is_open for clock in so_far.clocks)
    return not (so_far.recurs and when.names_day and so_far.names_time) and not (
        so_far.names_day and (when.delay or so_far.clocks)
    )


def _is_possessive(sentence: Sentence, phrase: Phrase) -> bool:
    return bool(sentence.slice(phrase.end).find(r"^(?:'?s\b|的(?!提醒|闹钟))"))


def _is_part_of_text(sentence: Sentence, phrase: Phrase) -> bool:
    """As in "the 3pm meeting", "pack for Friday" and "that the rent is due tomorrow"."""
    words = sentence.slice(phrase.start, phrase.end)
    opens_alone = not words.find(
        r"^(?:at|on|in|every|each|tomorrow|today|tonight|next|this|until|except|starting)\b|^[^a-z\d]"
    )
    return bool(
        _is_possessive(sentence, phrase)
        or sentence.slice(0, phrase.start).find(_DESCRIBES)
        or (words.find(r"^(?:for|of|the|by|about|from)\b") and not phrase.when.lasting and not phrase.when.recurs)
        or (opens_alone and sentence.slice(phrase.end).find(f"^(?:{_NOUN_FOLLOWS})"))
    )


def _unscheduled(sentence: Sentence, phrases: list[Phrase], start: int, end: int | None) -> Sentence:
    end = len(sentence.words) if end is None else end
    part = sentence.slice(start, end)
    inside = [phrase for phrase in phrases if phrase.start < end and phrase.end > start]
    return without_phrases(part, [replace(p, start=max(p.start, start) - start, end=p.end - start) for p in inside])


def _with_countdown(said: list[When], inside: Sentence, after: Sentence) -> tuple[list[When], Sentence, Sentence]:
    """A timer's length needs no "in": "a 10 minute timer", "an alarm for 20 minutes"."""
    if said[0].names_time or said[0].recurs:
        return said, inside, after
    if found := find_duration(inside):
        return [When(delay=int(found[0].total_seconds())) + said[0]], found[1], after
    if (found := find_duration(after)) and not found[1].find(r"¦ ?(?:before|after|前|后)"):
        return [When(delay=int(found[0].total_seconds())) + said[0]], inside, found[1]
    return said, inside, after


def _tidied(words: Sentence) -> Sentence:
    words = words.trim(_LEADING, _TRAILING)
    return Sentence.of(words.values("Ⓠ")[0].text) if words.words == "Ⓠ" else words


def _text(inside: Sentence | None, after: Sentence, before: Sentence) -> Sentence:
    """The words after the cue, or else those inside it ("a pasta timer"), or else the story before it."""
    after = _tidied(
        after.drop(
            r"^[¦ ]*(?:set\b|(?:to )?(?:go off|ring)\b|[为在到会](?=¦|$))|(?<=¦)响(?:[一1]次)?|直到删除|\bto (?:my )?calendar\b"
        )
    )
    story = _tidied(
        before.drop(r"\b(?:i(?:'d| would)? (?:like|want|need)(?: to)?|remember to|ensure)[ ¦]*$|^我[想要需]*(?=¦|$)")
    )
    has_story = bool(mood.without_lead_in(story))
    if after.find(r"^(?:it|this|that|them|then|这件?事?|一下)$") and has_story:
        return story
    return after or (inside and _tidied(inside)) or (story if has_story else after)


def _check_conditions(request: Request, sentence: Sentence, phrases: list[Phrase], text_start: int) -> None:
    """A condition among the reminder's own words is only text. One beside the schedule would change it."""
    text_mark = sentence.slice(text_start).find(_TEXT_STARTS)
    frame_end = text_start + (text_mark.start() if text_mark else 0)
    frame = _unscheduled(sentence, phrases, 0, frame_end)
    if not any(phrase.when.lead for phrase in phrases) and (
        loose := frame.find(rf"{_CONDITION}|¦ ?(?:the )?(?:\d+|\w+ (?:first|\w+th|second|third))\b")
    ):
        ask_to_leave_out(request, frame, loose.end() - 1)
    rest = without_phrases(sentence, phrases)
    if loose := rest.find(
        r"¦,? ?(?:unless|except|but|only|until|除了|除非|但)|\b(?:unless|only if|only when|except (?:on|when|if|during|in))\b|,(?:如果|要是|除非|除了).*(?:就不|不用|别)|除外|\b(?:twenty|thirty)[ -]\w+ ¦"
    ):
        ask_to_leave_out(request, rest, loose.end() - 1)


def _waking(when: When) -> When:
    """Nobody who asks to be woken at six means the evening."""
    clocks = tuple(replace(c, part="morning") if c.is_open and 4 <= c.hour <= 11 else c for c in when.clocks)
    return replace(when, clocks=clocks)


def _timing(request: Request, said: list[When], text: Sentence) -> Timing:
    if request.trigger:
        if said != [When()]:
            check_nothing_left(request, request.sentence)
        return Timing(request.trigger, text)
    timing = timing_from(request, said, text)
    if not timing.trigger and not timing.says_now:
        raise Unclear("time", request.say("ask.reminder_time"))
    return timing


def _default_text(request: Request, kind: int, sentence: Sentence, text: Sentence) -> str:
    if kind == _WAKE:
        return request.say("receipt.wake_up_for", text=text.text) if text else request.say("receipt.wake_up")
    if sentence.find(r"timer|countdown|[计定]时"):
        return request.say("receipt.timer")
    return request.say("receipt.alarm" if sentence.find(f"{_ALARM}|闹[钟铃]") else "receipt.reminder")
