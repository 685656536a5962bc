"""Pieces of GBNF."""

from collections.abc import Iterable

_ESCAPES = {ord('"'): '\\"', ord("\\"): "\\\\", **{code: f"\\x{code:02x}" for code in range(32)}}


def literal(text: str) -> str:
    return f'"{text.translate(_ESCAPES)}"'


def one_of(texts: Iterable[str]) -> str:
    return f"({' | '.join(map(literal, texts))})"
