"""hearth cleanup, db and clock"""

from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer
from pydantic import TypeAdapter, ValidationError

from agent.cli.output import Json, print_fields, print_json
from agent.core.errors import ConflictError, HearthError, explain
from agent.core.fields import Moment
from agent.daemon import restore as restoring
from agent.daemon.parts import Hearth
from agent.store import database

db = typer.Typer(help="Back up, restore and check the database.", no_args_is_help=True)
clock = typer.Typer(help="Vouch for the clock after it has jumped.", no_args_is_help=True)


def cleanup(
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what would go.")] = False,
    now: Annotated[str | None, typer.Option(metavar="ISO", help="Act as if it were this time.")] = None,
    if_due: Annotated[bool, typer.Option("--if-due", help="Do nothing if it has run since the last 03:00.")] = False,
    as_json: Json = False,
) -> None:
    """Snapshot the database, remove finished one-shot tasks, and age the memories."""
    if if_due and (dry_run or now):
        raise HearthError("--if-due can't be combined with --dry-run or --now.")
    hearth = Hearth.open()
    hearth.guard.note_if_trusted()
    nightly = hearth.cleanup
    report = nightly.run_if_due() if if_due else nightly.run(_moment(now) if now else None, dry_run=dry_run)
    if as_json:
        print_json(report)
    elif report is None:
        print("Not due.")
    else:
        print("Would remove:" if dry_run else "Removed:")
        print_fields(
            {
                "Tasks": ", ".join(report.removed_tasks) or "none",
                "Their runs": report.removed_runs,
                "Old notices": report.removed_notices,
                "Memories": ", ".join(f"{count} {what}" for what, count in report.memories.items() if count),
                "Snapshot": report.snapshot,
                "Reclaimed": None if dry_run else f"{report.reclaimed_bytes:,} bytes",
            }
        )


@db.command()
def backup(
    file: Annotated[Path | None, typer.Argument(help="Default: a dated file here.")] = None, as_json: Json = False
) -> None:
    """Write a consistent copy of the database. Safe while the daemon runs."""
    hearth = Hearth.open()
    path = file or Path()
    if path.is_dir():
        path /= f"hearth-{hearth.clock.now().astimezone(hearth.config.zone):%Y-%m-%d-%H%M%S}.db"
    if path.exists():
        raise ConflictError(f"{path} exists, and was left as it is.")
    hearth.database.snapshot(path.absolute())
    _report(as_json, f"Wrote {path}.", path=path)


@db.command()
def restore(
    file: Annotated[Path | None, typer.Argument(help="Default: the newest snapshot.")] = None, as_json: Json = False
) -> None:
    """Replace the database with a copy. The daemon must be stopped; the old file is kept beside it."""
    restored = restoring.restore(Hearth.open(), file)
    lines = [f"Restored {restored.source}."]
    if restored.previous:
        lines.append(f"The old database is in {restored.previous}.")
    if restored.paused:
        lines.append(
            f"These one-shots may have run since the copy was made, and are paused: {', '.join(restored.paused)}."
        )
    _report(as_json, "\n".join(lines), **vars(restored))


@db.command()
def check(
    file: Annotated[Path | None, typer.Argument(help="Default: Hearth's own.")] = None, as_json: Json = False
) -> None:
    """Check a database's integrity, without writing to it."""
    path = file or Hearth.open().home.database
    database.check(path, thorough=True)
    _report(as_json, f"{path} is ok.", path=path, ok=True)


@clock.command()
def trust() -> None:
    """Say that the clock is right, so that one-shots, cleanup and pruning go on."""
    hearth = Hearth.open()
    hearth.guard.trust()
    print(f"Trusting that it is {hearth.clock.now().astimezone(hearth.config.zone):%Y-%m-%d %H:%M %Z}.")


def _moment(text: str) -> datetime:
    try:
        return TypeAdapter[datetime](Moment).validate_python(text)
    except ValidationError as error:
        raise HearthError(f"--now: {explain(error)}") from error


def _report(as_json: bool, text: str, **fields: object) -> None:
    if as_json:
        print_json(fields)
    else:
        print(text)
