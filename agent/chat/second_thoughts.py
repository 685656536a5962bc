"""What a sentence takes back: "at 7pm, no wait, 8pm", and "…actually, never mind"."""

from dataclasses import replace

from agent.chat.request import Request
from agent.chat.timing import time_answer
from agent.language.sentence import Sentence
from agent.language.times.phrases import find_phrases

_WITHDRAWN = (
    r"(?<=..)[,.;!] ?(?:(?:actually|oh|no|wait),? )*(?:never ?mind|forget it|(?:scratch|cancel) that"
    r"|(?:还是)?算了吧?,?(?:不用了)?|不用了|当我没说)[.!]*$"
)
_CORRECTING = (
    r"(?:[,.;] ?| )(?:(?:no|wait|actually|sorry|i meant?|make (?:that|it)|or rather)\b[, ]*)++"
    r"|,?[哦啊]?(?:不对|不,|说错了),?(?:应该是|我是说|改[成到]|是)?"
)
_AFTER_THE_TIME = r"$|[,;]|\.(?!\d)| (?:to|that|about|and|remind|back)\b|提醒|叫我|备份|把"


def is_withdrawn(sentence: Sentence) -> bool:
    return bool(sentence.find(_WITHDRAWN))


def with_last_word(request: Request) -> Request:
    """A time that corrects an earlier one is taken out, and read as if it had answered a question."""
    sentence = request.sentence
    for mark in sentence.find_all(_CORRECTING):
        after = sentence.slice(mark.end())
        end = after.find(_AFTER_THE_TIME)
        words = after.slice(0, end.start() if end else None)
        if find_phrases(sentence.slice(0, mark.start())) and time_answer(words):
            rest = Sentence.of(sentence.without(mark.start(), mark.end() + len(words.words)).text)
            return replace(request, sentence=rest, answers=(("time", words.text), *request.answers))
    return request
