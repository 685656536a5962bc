"""hearth notify"""

from dataclasses import asdict
from typing import Annotated

import typer

from agent.cli.output import Json, print_json, print_table
from agent.daemon.parts import Hearth

app = typer.Typer(help="Test the notification channels, and list recent notices.", no_args_is_help=True)


@app.command()
def test(
    channel: Annotated[str | None, typer.Argument(help="By default, every channel.")] = None, as_json: Json = False
) -> None:
    """Send a test notice now, whatever the quiet hours."""
    reports = Hearth.open().delivery.test(channel)
    if as_json:
        print_json({"channels": [asdict(report) for report in reports]})
    else:
        for report in reports:
            print(f"{report.name}: {f'failed: {report.problem}' if report.problem else 'sent'}")
    if any(report.problem for report in reports):
        raise typer.Exit(1)


@app.command("list")
def list_notices(limit: Annotated[int, typer.Option(min=1, max=100_000)] = 20, as_json: Json = False) -> None:
    """Show recent notices, newest first, and whether each was delivered."""
    hearth = Hearth.open()
    notices = hearth.outbox.recent(limit)
    if as_json:
        print_json({"notifications": [notice.model_dump(mode="json") for notice in notices]})
        return
    rows = [
        (f"{notice.at.astimezone(hearth.config.zone):%Y-%m-%d %H:%M}", notice.state, notice.text, notice.error or "")
        for notice in notices
    ]
    print_table(("When", "State", "Notice", "Problem"), rows)
