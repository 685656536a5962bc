"""Makes one version: gathers what changed in incomplete/, reads it back, and only then puts it in place."""

import errno
import json
import os
import shutil
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from agent.actions.backup.errors import BackupError
from agent.actions.backup.folder import Folder
from agent.actions.backup.place import Sent
from agent.actions.backup.series import DAMAGED, PENDING, Series, Version
from agent.actions.backup.source import Entry, apply_metadata, describe, digest


@dataclass
class Transfer:
    sent: Sent = field(default_factory=Sent)
    vanished: list[str] = field(default_factory=list)
    changing: list[str] = field(default_factory=list)
    """Written to while they were copied."""


class Writer:
    def __init__(self, series: Series, previous: Version | None) -> None:
        self._series, self._previous, self._stored = series, previous, series.place.stored
        self._before = {entry.path: entry for entry in series.entries(previous)} if previous else {}
        self._damaged = set(json.loads(series.place.read(DAMAGED) or "[]"))
        self.entries: dict[str, Entry] = {}
        self.changed: list[Entry] = []
        self.transfer = Transfer()

    @property
    def files(self) -> list[Entry]:
        return [entry for entry in self.entries.values() if entry.kind == "file"]

    @property
    def is_same(self) -> bool:
        """Whether the newest version already is all that a new one would be. A folder's time is not worth an upload."""
        if self.changed or self.entries.keys() != self._before.keys():
            return False
        pairs = ((entry, self._before[path]) for path, entry in self.entries.items())
        return all(
            new.is_like(old._replace(mtime_ns=new.mtime_ns) if old.kind == "folder" else old) for new, old in pairs
        )

    def read_source(self, root: Path, entries: Iterable[Entry]) -> Iterable[Entry]:
        """Give each file its MD5. Only those touched since the last version are read."""
        for entry in entries:
            old = self._before.get(entry.path)
            try:
                if entry.kind != "file":
                    yield entry
                else:
                    yield (
                        old
                        if old and entry.is_untouched_since(old)
                        else entry._replace(content=digest(root / entry.path))
                    )
            except FileNotFoundError:
                self.transfer.vanished.append(entry.path)
            except OSError as error:
                raise BackupError("unreadable", path=root / entry.path, cause=error.strerror) from error

    def plan(self, entries: Iterable[Entry]) -> None:
        """A file is sent if it changed, or if the destination has lost its copy."""
        series, previous = self._series, self._previous
        self.entries = {entry.path: entry for entry in entries}
        held = series.own_files(previous).sizes() if previous else {}
        if series.is_mirror:
            # The newest version has replaced files only if a later one was given up half-way.
            held = {name: size for name, size in series.current.sizes().items() if name not in held}
        for entry in self.files:
            old = self._before.get(entry.path)
            # Hard links share their mode and times, so in a snapshot a change of those needs a copy too.
            is_same = old and (old[:3] == entry[:3] if series.is_mirror else old.is_like(entry))
            if not is_same or held.get(self._stored(entry.path)) != entry.size or entry.path in self._damaged:
                self.changed.append(entry)
        self._check_twins()

    def gather(self, root: Path) -> None:
        staging = self._series.staging
        waiting = self._resume()
        if waiting:
            self.transfer.sent = staging.send(root, [entry.path for entry in waiting])
            self._read_back(root, waiting)
        if isinstance(staging, Folder):
            for entry in self.changed:
                if entry.path in self.entries:
                    apply_metadata(staging.path / entry.path, entry)
        if snapshots := self._series.snapshots:
            self._complete_snapshot(snapshots.child("incomplete"))

    def commit(self, version: Version) -> None:
        self._series.record(version, self.entries.values())
        _finish(self._series, version, self._previous, recheck=False)
        if self._damaged:
            self._series.place.delete([DAMAGED])

    def _check_twins(self) -> None:
        """On SMB or exFAT a.txt would silently take the place of A.txt, and on some servers é that of e + accent."""
        seen: dict[str, list[str]] = {}
        for path in self.entries:
            name = self._stored(path)
            twins = seen.setdefault(unicodedata.normalize("NFC", name.lower()), [])
            for twin in twins:
                other = self._stored(twin)
                differs_in_case = unicodedata.normalize("NFC", name) != unicodedata.normalize("NFC", other)
                if name == other or (self._ignores_case if differs_in_case else self._joins_accents):
                    raise BackupError("twins", path=path, twin=twin)
            twins.append(path)

    @cached_property
    def _ignores_case(self) -> bool:
        return self._series.place.read("readme.TXT") is not None

    @cached_property
    def _joins_accents(self) -> bool:
        place = self._series.place
        place.write(".probe-\u00e9", b"probe")
        found = place.read(".probe-e\u0301")
        place.delete([".probe-\u00e9"])
        return found is not None

    def _resume(self) -> list[Entry]:
        """Keep what an interrupted run left, where it proves to be right. Returns what is still to be sent."""
        staging, wanted = self._series.staging, {self._stored(entry.path): entry for entry in self.changed}
        if isinstance(staging, Folder):
            staging.unlock()
            for path in list(staging.files()):
                if path.is_symlink() or path.stat().st_nlink > 1:
                    path.unlink()
        sizes = staging.sizes()
        found = staging.digests([name for name, size in sizes.items() if name in wanted and wanted[name].size == size])
        good = {name for name, md5 in found.items() if wanted[name].content == md5}
        staging.delete(sizes.keys() - good)
        staging.remove_empty_folders()
        return [entry for name, entry in wanted.items() if name not in good]

    def _read_back(self, root: Path, sent: list[Entry]) -> None:
        staging = self._series.staging
        sizes = staging.sizes()
        found = staging.digests([name for entry in sent if (name := self._stored(entry.path)) in sizes])
        wrong = []
        for entry in sent:
            name = self._stored(entry.path)
            if found.get(name) == entry.content and sizes[name] == entry.size:
                continue
            now = describe(root, entry.path)
            if name not in sizes and (now is None or now.kind != "file"):
                self.transfer.vanished.append(self.entries.pop(entry.path).path)
            elif name in found and not (
                now and now.is_untouched_since(entry) and digest(root / entry.path) == entry.content
            ):
                self.transfer.changing.append(entry.path)
                self.entries[entry.path] = entry._replace(content=found[name], size=sizes[name], ctime_ns=0)
            else:
                wrong.append(entry.path)
        if wrong:
            raise BackupError("mismatch", count=len(wrong), path=wrong[0])

    def _complete_snapshot(self, staging: Folder) -> None:
        changed = {entry.path for entry in self.changed}
        staging.make_folders([".", *(entry.path for entry in self.entries.values() if entry.kind == "folder")])
        for entry in reversed(self.entries.values()):
            path = staging.path / entry.path
            if entry.kind == "link":
                path.symlink_to(entry.content)
            if entry.kind != "file":
                apply_metadata(path, entry)
            elif self._previous and entry.path not in changed:
                _link(staging.path.with_name(self._previous.name) / entry.path, path, entry)
        staging.flush()


def _link(old: Path, new: Path, entry: Entry) -> None:
    try:
        os.link(old, new, follow_symlinks=False)
    except OSError as error:
        # ext4 allows 65,000 links to a file; a copy starts the count again.
        if error.errno != errno.EMLINK:
            raise
        shutil.copyfile(old, new)
        apply_metadata(new, entry)


def recover(series: Series) -> None:
    """Finish a version that was being put in place when its run was cut short."""
    if version := series.pending():
        previous = next((old for old in reversed(series.versions()) if old.number < version.number), None)
        if series.is_mirror or version.name in series.place.names():
            _finish(series, version, previous, recheck=True)
        else:
            series.place.delete([PENDING, f"index/{version.name}.files.gz"])


def _finish(series: Series, version: Version, previous: Version | None, *, recheck: bool) -> None:
    if series.is_mirror:
        _update_mirror(series, version, previous, recheck=recheck)
    elif version.name not in series.place.names():
        series.place.rename("incomplete", version.name)
    if isinstance(series.place, Folder):
        series.place.flush()
    series.place.rename(PENDING, f"index/{version.name}.json")


def _update_mirror(series: Series, version: Version, previous: Version | None, *, recheck: bool) -> None:
    """Cut short at any point, this leaves the previous version whole, and can be called again."""
    stored, current = series.place.stored, series.current
    entries, before = series.entries(version), series.entries(previous) if previous else []
    files, old_files = ({stored(e.path): e for e in listed if e.kind == "file"} for listed in (entries, before))
    folders, old_folders = ({stored(e.path) for e in listed if e.kind == "folder"} for listed in (entries, before))
    if previous:
        replaced = series.own_files(previous)
        leaving = (old_files.keys() - files.keys()) | series.staging.sizes().keys()
        # What is in replaced/ already is the old copy, which a second try must not overwrite.
        current.move(leaving & (current.sizes().keys() - replaced.sizes().keys()), replaced.address)
    if old_folders - folders:
        current.remove_empty_folders()
    series.staging.move_all(current.address)
    current.make_folders(folders - {str(Path(path).parent) for path in (*files, *folders - {"."})})
    held = current.sizes()
    wrong = [name for name, entry in files.items() if held.get(name) != entry.size]
    if recheck and not wrong:
        new = [name for name in files if name not in old_files or old_files[name].content != files[name].content]
        found = current.digests(new)
        wrong = [name for name in new if found.get(name) != files[name].content]
    if wrong:
        # Another try could not mend these. The next run starts again from the previous version.
        series.place.delete([PENDING, f"index/{version.name}.files.gz"])
        raise BackupError("mismatch", count=len(wrong), path=wrong[0])
    series.staging.purge()
