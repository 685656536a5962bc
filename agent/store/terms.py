"""Turns English and Chinese text into search terms.

FTS5's own tokenizers find almost no two-character Chinese words, so each Han run becomes its overlapping pairs and
its single characters.
"""

import re
import threading
import unicodedata
from functools import lru_cache
from itertools import pairwise

import apsw

_HAN = "\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"([{_HAN}]+)|[^\W_{_HAN}]+")
_CLITIC = re.compile(r"(?<=[a-z])(?:n['’]t|['’](?:s|d|m|ll|re|ve))\b")
_STOP_WORDS = frozenset(
    re.findall(
        r"\w+",
        """a about again also am an and any anything are as at be been being but by ca can could did do does doing
        for from had has have having he her here hers him his how i if in into is it its just me might my of on or
        our please shall she should so some something than that the their them then there these they this those to
        too us very was we were what when where which who whom whose why will with wo would you your""",
    )
)
_HAN_STOP_WORDS = re.compile(
    "为什么|什么|怎么样|怎么|如何|多少|哪里|哪儿|哪个|哪些|是不是|有没有|请问|一下|我们|[的了吗呢吧啊呀是我你]"
)
_PORTER = apsw.Connection(":memory:").fts5_tokenizer("porter", ["unicode61", "remove_diacritics", "2"])
_PORTER_LOCK = threading.Lock()


@lru_cache(maxsize=8192)
def _stem(word: str) -> str:
    with _PORTER_LOCK:
        stems = _PORTER(word.encode(), apsw.FTS5_TOKENIZE_DOCUMENT, None)
    return "".join(str(stem[-1]) for stem in stems) or word


def fold(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def is_han(term: str) -> bool:
    return "\u3040" <= term[0] <= "\u9fff"


def terms(text: str, *, stop_words: bool = False) -> list[str]:
    text = _CLITIC.sub("", fold(text))
    found: list[str] = []
    for word in _WORD.finditer(text if stop_words else _HAN_STOP_WORDS.sub(" ", text)):
        if han := word[1]:
            found += [*map("".join, pairwise(han)), *han]
        elif stop_words or word[0] not in _STOP_WORDS:
            found.append(_stem(word[0]))
    return found


def search_terms(text: str) -> list[str]:
    """Stop words count only in a text that has nothing else."""
    return terms(text) or terms(text, stop_words=True)
