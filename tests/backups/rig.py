"""A source, a destination and a clock, for running real backups inside the test's process."""

import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

from agent.actions.backup.job import BackupJob
from agent.actions.backup.restore import restore
from agent.actions.backup.state import Job, State
from agent.core.actions import Backup

FILES = {"a.txt": b"first", "b.txt": b"second", "相册/春节 2027.jpg": bytes(range(256)) * 40, "相册/旧/空": b""}


def write(root, files):
    for name, data in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(data)


def tree(root):
    return {str(p.relative_to(root)): p.read_bytes() for p in root.rglob("*") if p.is_file() and not p.is_symlink()}


class Rig:
    def __init__(self, scratch, destination, on_disk, **options):
        self.scratch, self.source, self.on_disk = scratch, scratch / "photos", on_disk
        self.options = {"source": str(self.source), "destination": destination, **options}
        self.state, self.now, self.task_id = State(), datetime(2027, 1, 6, 9, tzinfo=UTC), "photos"
        write(self.source, FILES)

    def job(self, may_prune=True):
        return Job(
            task_id=self.task_id,
            action=Backup(**self.options),
            state=self.state,
            language="en",
            now=self.now,
            may_prune=may_prune,
            longest_gap=timedelta(days=180),
            locks=self.scratch / "locks",
        )

    def attempt(self, days=1, may_prune=True):
        self.now += timedelta(days=days)
        result = BackupJob(self.job(may_prune)).run()
        self.state = result.state
        return result

    def back_up(self, days=1, may_prune=True):
        result = self.attempt(days, may_prune)
        assert result.succeeded, result.text
        return result

    def refused(self):
        """The reason, having checked that the destination was left exactly as it was."""
        before = (tree(self.on_disk), sorted(self.on_disk.rglob("*")), self.on_disk.exists())
        result = self.attempt()
        assert not result.succeeded
        assert (tree(self.on_disk), sorted(self.on_disk.rglob("*")), self.on_disk.exists()) == before
        return result.text

    def accept(self):
        self.state.accepted.append(self.state.refused)

    @property
    def series(self):
        return self.state.series(self.task_id, self.options["source"], self.options["destination"])

    @property
    def folder(self):
        return self.on_disk / self.series.name

    @property
    def newest(self):
        """Where someone without Hearth finds the newest files."""
        return self.folder / ("current" if self.series.is_mirror else self.series.versions()[-1].name)

    def restored(self, index=-1):
        series, target = self.series, Path(tempfile.mkdtemp(dir=self.scratch))
        assert restore(series, series.versions()[index], target).lost == []
        return tree(target)

    def history(self):
        return [self.restored(n) for n in range(len(self.series.versions()))]
