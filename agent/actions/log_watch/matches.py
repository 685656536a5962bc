"""Finds matching lines in a stream of any length, and folds them."""

import re
from collections import Counter
from collections.abc import Callable

from agent.core.actions import LogWatch
from agent.core.errors import HearthError
from agent.core.fields import Language
from agent.language.wording import say

Search = Callable[[str], int | None]
"""Where in a line the pattern is."""

LONGEST_LINE = 1 << 20
_OVERLAP = 1024
_SHOWN_LINES, _SHOWN_LENGTH = 10, 300
_FOLDED_LINES = 20_000
"""Beyond this many, lines are only counted."""
_REGEX_SECONDS = 2
_NOISE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f]")
_TIME_OR_PID = re.compile(
    r"\d{4}[-/]\d\d[-/]\d\d[T ]?|\b[A-Z][a-z]{2} +\d\d? (?=\d\d:)|\d\d?:\d\d:\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?"
    r"|\[ *[\d.]+\]|\bpid[ =:]+\d+"
)


def searcher(action: LogWatch, language: Language) -> Search:
    if not action.regex:
        fold: Callable[[str], str] = str if action.case_sensitive else str.lower
        needle = fold(action.pattern)
        return lambda line: at if (at := fold(line).find(needle)) >= 0 else None

    import regex  # unlike `re`, it can give up on a pattern that would take years

    expression = regex.compile(action.pattern, 0 if action.case_sensitive else regex.IGNORECASE)

    def search(line: str) -> int | None:
        try:
            match = expression.search(line, timeout=_REGEX_SECONDS, concurrent=True)
        except TimeoutError:
            raise HearthError(say(language, "checks.slow_pattern")) from None
        return match.start() if match else None

    return search


def gist(line: str) -> str:
    """What stays the same when a line repeats."""
    return " ".join(_TIME_OR_PID.sub("", line).split())


class Matches:
    def __init__(self, search: Search, *, is_literal: bool = False) -> None:
        self._search, self._is_literal = search, is_literal
        self.total = 0
        self.counts: Counter[str] = Counter()
        self.examples: dict[str, str] = {}
        """The first line of each gist."""

    def add_block(self, block: bytes) -> None:
        """Whole lines."""
        text = block.decode(errors="replace")
        if not self._is_literal or self._search(text) is not None:
            for line in text.removesuffix("\n").split("\n"):
                self.add(line.removesuffix("\r"))

    def add(self, line: str) -> bool:
        if (at := self._search(line)) is None:
            return False
        self.total += 1
        if self.total <= _FOLDED_LINES:
            start = max(0, min(at - _SHOWN_LENGTH // 3, len(line) - _SHOWN_LENGTH))
            end = start + _SHOWN_LENGTH
            shown = "…" * (start > 0) + _NOISE.sub("", line[start:end]).strip() + "…" * (end < len(line))
            self.counts[key := gist(shown)] += 1
            self.examples.setdefault(key, shown)
        return True

    def lines(self, language: Language, *, newest: bool = False) -> list[str]:
        keys = list(self.counts)[-_SHOWN_LINES:] if newest else list(self.counts)[:_SHOWN_LINES]
        lines = [
            say(language, "checks.repeated", line=self.examples[k], count=self.counts[k])
            if self.counts[k] > 1
            else self.examples[k]
            for k in keys
        ]
        rest = self.total - sum(self.counts[key] for key in keys)
        return [*lines, say(language, "checks.more", count=rest)] if rest else lines


class LineReader:
    """Feeds `Matches` from pieces that may end anywhere. A line that never ends is searched piece by piece."""

    def __init__(self, matches: Matches, *, told: bool = False) -> None:
        self._matches = matches
        self.unfinished = b""
        self.told = told
        """Whether the unfinished line has been counted already."""

    def feed(self, data: bytes) -> None:
        block, newline, self.unfinished = (self.unfinished + data).rpartition(b"\n")
        if newline:
            if lines := (block + newline).partition(b"\n")[2] if self.told else block + newline:
                self._matches.add_block(lines)
            self.told = False
        if len(self.unfinished) > LONGEST_LINE:
            self.flush()
            self.unfinished = self.unfinished[-_OVERLAP:]

    def flush(self) -> None:
        if self.unfinished and not self.told:
            self.told = self._matches.add(self.unfinished.decode(errors="replace"))
