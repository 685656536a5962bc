"""What a backup needs of the place it is kept in."""

import os
import shutil
import subprocess
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

from agent.actions.backup.errors import BackupError

PARTIAL = "record.partial"
"""A record while it is written. One name serves all, so that failures leave no growing litter."""


class Sent(NamedTuple):
    """The copying program's own figures."""

    files: int = 0
    size: int = 0


class Place(Protocol):
    """A folder, here or on a remote. A folder that is missing counts as empty."""

    address: str

    def child(self, name: str) -> "Place": ...

    def stored(self, path: str) -> str:
        """The name under which a source file is kept. All other methods speak of stored names, except `send`."""

    def read(self, name: str) -> bytes | None: ...

    def read_all(self, suffix: str) -> bytes:
        """The files at the top of this folder whose names end so, joined."""

    def write(self, name: str, data: bytes) -> None:
        """The file appears whole or not at all."""

    def rename(self, name: str, new_name: str) -> None: ...

    def names(self) -> list[str]:
        """What lies at the top of this folder."""

    def sizes(self) -> dict[str, int]:
        """Every file below this folder."""

    def digests(self, paths: Collection[str], *, thorough: bool = False) -> dict[str, str]:
        """The MD5 of each file that can be read. Unless `thorough`, a remote's word for it is taken."""

    def send(self, root: Path, paths: Collection[str]) -> Sent:
        """Copy files here. One that has vanished is left out."""

    def fetch(self, paths: Collection[str], target: Path) -> None:
        """Copy files from here. One that can't be read is left out."""

    def move(self, paths: Collection[str], to: str) -> None:
        """Move files into the folder at the address `to`, in the same place."""

    def move_all(self, to: str) -> None: ...

    def delete(self, paths: Collection[str]) -> None: ...

    def make_folders(self, paths: Collection[str]) -> None: ...

    def remove_empty_folders(self) -> None: ...

    def purge(self) -> None:
        """Remove this folder with all it holds."""


def run_tool(argv: Sequence[str], stdin: bytes = b"") -> "subprocess.CompletedProcess[bytes]":
    """The backup's own process was started by `actions.process`, which also ends these."""
    if not shutil.which(argv[0]):
        raise BackupError("no_program", program=argv[0])
    return subprocess.run(argv, input=stdin, capture_output=True, env=os.environ | {"LC_ALL": "C"}, check=False)


def tool_failure(program: str, code: int, messages: Sequence[str]) -> BackupError:
    cause = " ".join(list(dict.fromkeys(filter(None, messages)))[:3])[:600]
    is_full = any(words in cause.lower() for words in ("no space left", "quota exceeded", "insufficient storage"))
    return BackupError("full" if is_full else "tool_failed", program=program, code=code, cause=cause)
