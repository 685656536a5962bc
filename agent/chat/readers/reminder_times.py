"""Which of a reminder's time words are its schedule, and which belong to its text."""

from dataclasses import replace

from agent.chat import mood
from agent.language.sentence import Sentence
from agent.language.times.phrases import Phrase, clauses, find_phrases, without_phrases
from agent.language.times.when import When

_GLUE = r"\b(?:for|up|please|again|set|to go off|to ring)\b|[为在到会]|设[置定]"
_DESCRIBES = r"\b(?:the|my|our|his|her|their|an?|about|from|of|is|are|was|be|due|until|by|before|after|since) $"
_OPENS_A_TIME = r"^(?:at|on|in|every|each|tomorrow|today|tonight|next|this|until|except|starting)\b|^[^a-z\d]"
_NOUN_FOLLOWS = r"^ (?!(?:to|that|about|and|at|on|in|so|please|for|with|because|if|i|when|remind|by|via)\b)[a-z]"


def schedule_phrases(sentence: Sentence, cue: tuple[int, int]) -> tuple[list[Phrase], bool]:
    """The phrases that are the schedule, and whether others could as well have been.

    Those before the cue or right after it are the schedule. One in the text counts only if it adds what they lack.
    """
    phrases = [phrase for phrase in find_phrases(sentence) if phrase.when != When(immediately=True)]
    story = [phrase for phrase in phrases if _is_in_a_story(sentence, phrase, cue[0])]
    told, own = _total(story), _total([p for p in phrases if p not in story and not _is_part_of_text(sentence, p)])
    has_rival_days = told.recurs and told.names_day and own.names_day
    if not (own.names_time and (has_rival_days or (told.recurs and own.recurs))):
        return _choose(sentence, phrases, cue)
    chosen, is_unsure = _choose(sentence, [phrase for phrase in phrases if phrase not in story], cue)
    return chosen, is_unsure or not own.recurs


def _is_in_a_story(sentence: Sentence, phrase: Phrase, cue_start: int) -> bool:
    """As in "the insurance ends *every 20 March*, so remind me every 10 March"."""
    if not (comma := sentence.slice(phrase.end, cue_start).find(",")):
        return False
    clause = sentence.slice(sentence.words.rfind(",", 0, phrase.start) + 1, phrase.end + comma.start())
    return bool(mood.without_lead_in(mood.without_times(clause)))


def _choose(sentence: Sentence, phrases: list[Phrase], cue: tuple[int, int]) -> tuple[list[Phrase], bool]:
    text_start = start_of_text(sentence, cue[1])
    chosen = [phrase for phrase in phrases if phrase.start < text_start]
    leading = [phrase for phrase in chosen if phrase.end <= cue[0]]
    if len(chosen) > 1 and _overlap(_total(chosen[:-1]), chosen[-1].when):
        return _among_rivals(sentence, chosen, leading, cue[0])
    is_chinese = not sentence.words[cue[0] : cue[1]].isascii()
    is_settled = is_chinese and bool(_total(leading).clocks) and not _total(chosen).lead  # 晚上8点提醒我明天要开会
    if is_settled:
        chosen = [phrase for phrase in chosen if phrase in leading or phrase.when.recurs]
    is_unsure, has_own_time = False, _total(chosen).names_time
    for phrase in reversed([phrase for phrase in phrases if phrase.start >= text_start]):
        when, so_far = phrase.when, _total(chosen)
        is_text = _is_part_of_text(sentence, phrase) and not (so_far.lead and not so_far.clocks)
        if (
            is_settled
            and not (when.recurs and not sentence.slice(phrase.end))
            and not sentence.slice(0, phrase.start).find(",$")
        ):
            continue
        if is_text and (so_far.names_time or when.recurs or _is_possessive(sentence, phrase)):
            continue
        if _completes(so_far, when):
            chosen.append(phrase)
            is_unsure |= is_text and when.names_time
        else:
            is_unsure |= not is_text and not has_own_time and when.names_time
    return sorted(chosen, key=lambda phrase: phrase.start), is_unsure


def end_of_story(sentence: Sentence, schedule: list[Phrase], cue_end: int) -> int:
    """Past the clauses before the cue that tell of something else's recurring dates."""
    others = (phrase for phrase in find_phrases(sentence) if phrase.when.recurs and phrase not in schedule)
    return max((sentence.words.find(",", phrase.end, cue_end) + 1 for phrase in others), default=0)


def start_of_text(sentence: Sentence, cue_end: int) -> int:
    """Past the cue, and past any times that follow it directly."""
    position = cue_end
    for phrase in find_phrases(sentence):
        if phrase.end > position and not sentence.slice(position, max(position, phrase.start)).drop(_GLUE):
            position = phrase.end
    return position


def unscheduled(sentence: Sentence, phrases: list[Phrase], start: int, end: int | None = None) -> Sentence:
    """A slice of the sentence, without the schedule's words."""
    end = len(sentence.words) if end is None else end
    inside = [phrase for phrase in phrases if phrase.start < end and phrase.end > start]
    moved = [replace(phrase, start=max(phrase.start, start) - start, end=phrase.end - start) for phrase in inside]
    return without_phrases(sentence.slice(start, end), moved)


def _total(phrases: list[Phrase]) -> When:
    return sum(clauses(phrases), When())


def _among_rivals(
    sentence: Sentence, chosen: list[Phrase], leading: list[Phrase], cue_start: int
) -> tuple[list[Phrase], bool]:
    """The time nearest the cue wins: "I fly at 9am, remind me at 6am", and 8点提醒我9点开会."""
    between = sentence.slice(leading[-1].end, cue_start) if leading else None
    touches_cue = between is not None and bool(between.find("^(?:[都也就 ]|记得|请|帮我|please)*$"))
    winner = leading[-1] if touches_cue else chosen[-1]
    story = _total([phrase for phrase in leading if phrase is not winner])
    needs_day = not (winner.when.names_day or winner.when.delay or winner.when.recurs)
    if needs_day and story.names_day:  # "I fly tomorrow at 9am": the reminder is for that day too
        tokens = [
            token
            for phrase in leading
            for token in phrase.tokens
            if isinstance(token.meaning, When) and token.meaning.names_day
        ]
        return [*(Phrase(token.start, token.end, (token,)) for token in tokens), winner], True
    return [winner], False


def _overlap(one: When, other: When) -> bool:
    return (one.names_time and other.names_time) or (one.names_day and other.names_day and not one.recurs)


def _completes(so_far: When, when: When) -> bool:
    if so_far == When():
        return True
    if not (when.names_time or when.names_day or when.recurs or when.parts):  # "until June", "for ten days"
        return so_far.recurs or bool(when.lead)
    if so_far.delay or _overlap(so_far, when) or (so_far.recurs and (when.recurs or when.delay)):
        return False
    if not when.names_time and not when.names_day and not when.recurs:  # "in the morning"
        return not so_far.parts and all(clock.is_open for clock in so_far.clocks)
    return not (so_far.recurs and when.names_day and so_far.names_time) and not (
        so_far.names_day and (when.delay or so_far.clocks)
    )


def _is_possessive(sentence: Sentence, phrase: Phrase) -> bool:
    return bool(sentence.slice(phrase.end).find(r"^(?:'?s\b|的(?!提醒|闹钟))"))


def _is_part_of_text(sentence: Sentence, phrase: Phrase) -> bool:
    """As in "the 3pm meeting", "pack for Friday" and "that the rent is due tomorrow"."""
    words, when = sentence.slice(phrase.start, phrase.end), phrase.when
    return bool(
        _is_possessive(sentence, phrase)
        or sentence.slice(0, phrase.start).find(_DESCRIBES)
        or (
            words.find(r"^(?:for|of|the|by|about|from)\b")
            and not when.lasting
            and not (when.recurs and when.names_time)
        )
        or (not words.find(_OPENS_A_TIME) and sentence.slice(phrase.end).find(_NOUN_FOLLOWS))
    )
