"""What a source holds: its files, folders and links, less what is excluded."""

import hashlib
import os
import re
import stat
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from agent.actions.backup.errors import BackupError

_WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


class Entry(NamedTuple):
    path: str
    kind: Literal["file", "folder", "link"]
    content: str
    """A file's MD5, which many remotes can give without a download; or a link's target."""
    size: int
    mtime_ns: int
    mode: int
    uid: int
    gid: int
    ctime_ns: int
    """Moves on any write, even one that keeps the size and puts the old mtime back."""

    def is_like(self, other: "Entry") -> bool:
        return self[:-1] == other[:-1]

    def is_untouched_since(self, other: "Entry") -> bool:
        return self._replace(content=other.content) == other


def describe(root: Path, path: str) -> Entry | None:
    """None for what has vanished, and for sockets, pipes and devices, which hold no data."""
    try:
        status = (root / path).lstat()
        details = (status.st_mtime_ns, stat.S_IMODE(status.st_mode), status.st_uid, status.st_gid, status.st_ctime_ns)
        if stat.S_ISLNK(status.st_mode):
            return Entry(path, "link", os.readlink(root / path), 0, *details)  # noqa: PTH115 (Path would tidy it)
    except (FileNotFoundError, NotADirectoryError):
        return None
    if stat.S_ISDIR(status.st_mode):
        return Entry(path, "folder", "", 0, *details)
    return Entry(path, "file", "", status.st_size, *details) if stat.S_ISREG(status.st_mode) else None


def exclusions(patterns: Sequence[str], source: Path) -> re.Pattern[str]:
    """As in rsync: a leading / ties a pattern to the top, and a trailing one to folders. Matches "/path[/]"."""
    choices = []
    for written in patterns:
        pattern = os.path.expanduser(written)  # noqa: PTH111 (Path would drop the trailing slash)
        if pattern.startswith((f"{source}/", "./")):
            pattern = pattern.removeprefix("." if pattern[0] == "." else str(source))
        parts = re.split(r"(\*\*/?|\*|\?|\[!?[\w-]+\])", pattern.strip("/"))
        body = "".join(_wildcard(part) if n % 2 else re.escape(part) for n, part in enumerate(parts))
        choices.append(f"{'^' if pattern[0] == '/' else ''}/{body}/{'' if pattern[-1] == '/' else '?'}\\Z")
    return re.compile("|".join(choices) or "(?!)", re.DOTALL)


def _wildcard(part: str) -> str:
    with suppress(re.error):
        return _WILDCARDS.get(part) or re.compile(part.replace("[!", "[^/").replace("/-", "/\\-")).pattern
    return re.escape(part)


def scan(source: Path, exclude: Sequence[str]) -> tuple[Path, list[Entry]]:
    """The folder that the paths start from, and the entries, each folder before what it holds."""
    real = Path(os.path.realpath(source))
    try:
        if not real.exists():
            raise BackupError("no_source", source=source)
        if not real.is_dir():
            return real.parent, list(filter(None, [describe(real.parent, real.name)]))
        return real, list(_walk(real, exclusions(exclude, source)))
    except OSError as error:
        raise BackupError("unreadable", path=error.filename, cause=error.strerror) from error


def _walk(root: Path, excluded: re.Pattern[str]) -> Iterator[Entry]:
    waiting = ["."]
    while waiting:
        entry = describe(root, waiting.pop())
        if entry is None or (entry.path != "." and excluded.search(f"/{entry.path}{'/' * (entry.kind == 'folder')}")):
            continue
        yield entry
        # Every ext4 disk has a lost+found that only root may read.
        if entry.kind == "folder" and (Path(entry.path).name != "lost+found" or os.access(root / entry.path, os.R_OK)):
            with suppress(FileNotFoundError):
                names = sorted((child.name for child in (root / entry.path).iterdir()), reverse=True)
                waiting += (name if entry.path == "." else f"{entry.path}/{name}" for name in names)


def digest(path: Path, *, from_disk: bool = False) -> str:
    with path.open("rb") as file:
        if from_disk:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        return hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False)).hexdigest()


def apply_metadata(path: Path, entry: Entry) -> None:
    """As far as the file system and our rights allow: SMB and exFAT have no owners or modes."""
    mode = entry.mode
    try:
        os.chown(path, entry.uid, entry.gid, follow_symlinks=False)
    except OSError:
        mode &= ~(stat.S_ISUID | stat.S_ISGID)
    with suppress(OSError):
        os.utime(path, ns=(entry.mtime_ns, entry.mtime_ns), follow_symlinks=False)
    if entry.kind != "link":
        with suppress(OSError):
            path.chmod(mode)
