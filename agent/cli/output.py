"""Printing for people and for programs."""

import re
from collections.abc import Iterable, Sequence
from datetime import datetime, tzinfo
from typing import Annotated

import typer
from pydantic_core import to_json
from rich.console import Console
from rich.table import Table
from rich.text import Text

Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_PIPE_WIDTH = 10_000


def printable(value: object) -> str:
    """A job's output stays text: it can't move the cursor or retitle the terminal."""
    return _CONTROL.sub("", "" if value is None else str(value))


def print_json(data: object) -> None:
    print(to_json(data, indent=2, by_alias=True).decode())


def print_table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = Table(box=None, pad_edge=False, show_header=any(headers))
    for header in headers:
        table.add_column(header, overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    console = Console() if Console().is_terminal else Console(width=_PIPE_WIDTH)
    with console.capture() as captured:
        console.print(table)
    print("\n".join(line.rstrip() for line in captured.get().splitlines()))


def print_fields(fields: dict[str, object]) -> None:
    print_table(("", ""), ((name, value) for name, value in fields.items() if value not in (None, "")))


def short_time(moment: datetime | None, zone: tzinfo) -> str:
    return f"{moment.astimezone(zone):%a %Y-%m-%d %H:%M:%S}" if moment else ""
