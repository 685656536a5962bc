"""Reads a version back: to check it, or to bring its files home."""

import json
import os
import shutil
import stat
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from agent.actions.backup.errors import BackupError
from agent.actions.backup.series import DAMAGED, Series, Version
from agent.actions.backup.source import Entry, apply_metadata, digest
from agent.core.files import file_lock

OnConflict = Literal["refuse", "overwrite", "keep"]


@dataclass
class Restored:
    files: int = 0
    size: int = 0
    identical: int = 0
    kept: list[str] = field(default_factory=list)
    lost: list[str] = field(default_factory=list)


@contextmanager
def locked(series: Series, locks: Path) -> Iterator[None]:
    with file_lock(locks / f"backup-{series.name}.lock") as won:
        if not won:
            raise BackupError("busy", place=series.place.address)
        yield


def verify(series: Series, version: Version) -> list[str]:
    """Read every file, and return those missing or damaged. The next backup sends those of the newest one again."""
    waiting = {series.place.stored(entry.path): entry for entry in series.entries(version) if entry.kind == "file"}
    for holder in series.holders(version):
        for name, md5 in holder.digests(waiting.keys() & holder.sizes().keys(), thorough=True).items():
            if md5 == waiting[name].content:
                del waiting[name]
    damaged = sorted(entry.path for entry in waiting.values())
    if damaged and version == series.versions(skip_damaged=True)[-1]:
        with suppress(OSError, BackupError):
            series.place.write(DAMAGED, json.dumps(damaged).encode())
    return damaged


def fetch(series: Series, version: Version, files: Sequence[Entry], target: Path) -> list[str]:
    """Copy files into the empty folder `target`, checking each. Returns those of which no good copy was found."""
    waiting = {series.place.stored(entry.path): entry for entry in files}
    for holder in series.holders(version):
        with tempfile.TemporaryDirectory(dir=target) as scratch:
            names = waiting.keys() & holder.sizes().keys() if waiting else set()
            holder.fetch(names, Path(scratch))
            for name in names:
                if (copy := Path(scratch, name)).is_file() and digest(copy) == waiting[name].content:
                    path = target / waiting.pop(name).path
                    path.parent.mkdir(parents=True, exist_ok=True)
                    copy.rename(path)
    return sorted(entry.path for entry in waiting.values())


def restore(
    series: Series, version: Version, target: Path, only: str = ".", on_conflict: OnConflict = "refuse"
) -> Restored:
    """A file appears under its own name only once it has proved to be right."""
    entries, restored = _select(series, version, only), Restored()
    wanted, conflicts = _compare(entries, target, restored)
    if conflicts and on_conflict == "refuse":
        raise BackupError("exists", count=len(conflicts), path=target / conflicts[0])
    if on_conflict == "keep":
        restored.kept, blocked = conflicts, set(map(Path, conflicts))
        wanted = [entry for entry in wanted if blocked.isdisjoint((Path(entry.path), *Path(entry.path).parents))]
    for entry in wanted:
        if entry.kind != "folder" and _is_folder(target / entry.path) and _has_real_parents(entry.path, target):
            raise BackupError("folder_in_the_way", path=target / entry.path)
    target.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".hearth-restore-", dir=target) as scratch:
        restored.lost = fetch(series, version, [entry for entry in wanted if entry.kind == "file"], Path(scratch))
        for entry in wanted:
            _put(entry, Path(scratch, entry.path), target, restored)
    for entry in reversed(wanted):
        if entry.kind == "folder":
            apply_metadata(target / entry.path, entry)
    return restored


def _select(series: Series, version: Version, only: str) -> list[Entry]:
    entries, chosen = series.entries(version), Path(only)
    if chosen.is_absolute() and series.marker:
        chosen = chosen.relative_to(series.marker.source if chosen.is_relative_to(series.marker.source) else "/")
    if chosen != Path() and not any(Path(entry.path) == chosen for entry in entries):
        raise BackupError("not_in_version", path=only, version=version.name)
    return [e for e in entries if Path(e.path).is_relative_to(chosen) or chosen.is_relative_to(e.path)]


def _compare(entries: list[Entry], target: Path, restored: Restored) -> tuple[list[Entry], list[str]]:
    """What has to be written, and which of those paths are taken by something else."""
    wanted, conflicts = [], []
    for entry in entries:
        path = target / entry.path
        if not os.path.lexists(path) or not _has_real_parents(entry.path, target):
            wanted.append(entry)
        elif entry.path == "." or _is_identical(path, entry):
            restored.identical += entry.kind == "file"
        else:
            wanted.append(entry)
            conflicts.append(entry.path)
    return wanted, conflicts


def _is_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()


def _has_real_parents(path: str, target: Path) -> bool:
    """Nothing is written through a symbolic link, which could lead out of the target."""
    return all(_is_folder(target / parent) for parent in Path(path).parents[:-1])


def _is_identical(path: Path, entry: Entry) -> bool:
    status = path.lstat()
    if entry.kind == "folder":
        return stat.S_ISDIR(status.st_mode)
    if entry.kind == "link":
        return stat.S_ISLNK(status.st_mode) and path.readlink() == Path(entry.content)
    return stat.S_ISREG(status.st_mode) and status.st_size == entry.size and digest(path) == entry.content


def _put(entry: Entry, copy: Path, target: Path, restored: Restored) -> None:
    path = target / entry.path
    if not _has_real_parents(entry.path, target):
        raise BackupError("folder_in_the_way", path=path)
    if entry.kind == "folder":
        if entry.path != ".":
            path.unlink(missing_ok=True)
            path.mkdir()
        return
    if entry.kind == "link":
        path.unlink(missing_ok=True)
        path.symlink_to(entry.content)
    elif copy.is_file():
        if path.is_symlink():
            path.unlink()
        shutil.move(copy, path)  # not a rename: the target may hold another file system
        restored.files, restored.size = restored.files + 1, restored.size + entry.size
    else:
        return
    apply_metadata(path, entry)
