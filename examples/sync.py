"""Copy a folder file by file, and after a crash go on from the last file copied.

Usage: sync.py SOURCE DESTINATION
"""

import json
import shutil
import sys
from pathlib import Path

from agent import job


def copy(source: Path, destination: Path) -> None:
    """A file appears under its name only once it is whole."""
    destination.parent.mkdir(parents=True, exist_ok=True)
    partial = destination.with_name(f"{destination.name}.partial")
    with source.open("rb") as reader, partial.open("wb") as writer:
        shutil.copyfileobj(reader, writer)
    partial.replace(destination)


def main(source: Path, destination: Path) -> None:
    if not source.is_dir():
        sys.exit(f"{source}: no such folder")
    notes = job.notes()
    last_copied = json.loads(notes.checkpoint or '""')
    if last_copied:
        print(f"Resuming after {last_copied}; the last run stopped while {notes.step or 'copying'}")
    names = sorted(str(path.relative_to(source)) for path in source.rglob("*") if path.is_file())
    waiting = [name for name in names if name > last_copied]
    for name in waiting:
        job.step(f"copying {name!r}")
        copy(source / name, destination / name)
        job.checkpoint(json.dumps(name))
    job.checkpoint("")  # this pass is complete, so the next starts from the top
    job.metric("files", len(waiting))
    print(f"Copied {len(waiting)} of {len(names)} files")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), Path(sys.argv[2]))
