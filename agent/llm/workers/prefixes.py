"""The state of fixed prompt prefixes on disk, so that each is read only once in a model's life."""

import hashlib
import sys
import zlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

_BUDGET_BYTES = 1_000_000_000


class PrefixFiles:
    """A cache only: a file that is missing, damaged or can't be written costs time and nothing else."""

    def __init__(self, folder: Path, owner: str) -> None:
        """`owner` names everything besides the tokens that the state depends on."""
        self._folder, self._owner = folder, owner

    def load(self, tokens: Sequence[int]) -> bytes | None:
        path = self._path(tokens)
        with suppress(OSError):
            with path.open("rb", buffering=0) as file:
                checksum, state = file.read(4), file.read()
            # llama.cpp checks only a state's shape, and would go on from flipped bits without a word.
            if state and checksum == _checksum(state):
                path.touch()
                return state
            path.unlink()
        return None

    def save(self, tokens: Sequence[int], state: bytes) -> None:
        path = self._path(tokens)
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            with path.open("wb") as file:
                file.writelines([_checksum(state), state])
            self._drop_least_used()
        except OSError as error:
            print(f"Can't save a prompt prefix in {self._folder}: {error.strerror}.", file=sys.stderr)
            with suppress(OSError):
                path.unlink()

    def _drop_least_used(self) -> None:
        total = 0
        for path in sorted(self._folder.glob("*.state"), key=lambda path: -path.stat().st_mtime):
            total += path.stat().st_size
            if total > _BUDGET_BYTES:
                path.unlink()

    def _path(self, tokens: Sequence[int]) -> Path:
        return self._folder / f"{hashlib.sha256(f'{self._owner} {list(tokens)}'.encode()).hexdigest()[:32]}.state"


def _checksum(state: bytes) -> bytes:
    return zlib.crc32(state).to_bytes(4)
