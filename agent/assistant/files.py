"""Reads a file for the model."""

import os
from pathlib import Path

from agent.core.errors import HearthError, NotFoundError
from agent.core.files import decode_text

_END_BYTES = 16_000


def read_ends(path: Path) -> str:
    """A text file, or the start and the end of a long one."""
    if not path.is_file():  # Opening a pipe would wait for ever.
        raise NotFoundError(f"There is no file {path}.")
    with path.open("rb") as file:
        data = file.read(2 * _END_BYTES)
        if file.read(1):
            file.seek(-_END_BYTES, os.SEEK_END)
            data = data[:_END_BYTES] + "\n[…]\n".encode() + file.read(_END_BYTES)
    try:
        text = decode_text(data, str(path))
    except HearthError:
        text = data.decode(errors="replace")
    if "\0" in text:
        raise HearthError(f"{path} is not a text file.")
    return text
