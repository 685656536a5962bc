"""Report folders that have had no new file for two days, and follow up on those reported before.

Usage: digest.py FOLDER...
"""

import sys
import time
from pathlib import Path

from agent import job

QUIET_SECONDS = 2 * 86400


def is_quiet(folder: Path) -> bool:
    return not any(path.is_file() and time.time() - path.stat().st_mtime < QUIET_SECONDS for path in folder.rglob("*"))


def main(folders: list[Path]) -> None:
    notes = job.notes()
    problems = [f"nothing new in {folder}" for folder in folders if is_quiet(folder)]
    lines = []
    for item in notes.attention:
        if item in problems:
            lines.append(f"Still open: {item}")
        else:
            lines.append(f"Resolved: {item}")
            job.resolved(item)
    for item in problems:
        if item not in notes.attention:
            lines.append(f"New: {item}")
            job.attention(item)
            job.finding(item)
    lines += [f"Elsewhere: {finding}" for finding in notes.shared]
    print("; ".join(lines) or "All is well")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main([Path(folder) for folder in sys.argv[1:]])
