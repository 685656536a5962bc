"""Follows a container's log through docker, and a unit's through journalctl."""

import json
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import UTC, datetime

from agent.actions.context import RunContext
from agent.actions.log_watch.matches import LONGEST_LINE, Matches
from agent.actions.process import Finished, execute
from agent.core.errors import HearthError

_STAMPED = re.compile(r"(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)(?:\.(\d{1,9}))?Z ?(.*)", re.DOTALL)


def _each_line(argv: Sequence[str], context: RunContext, receive: Callable[[str], None]) -> Finished:
    unfinished = b""

    def feed(data: bytes) -> None:
        nonlocal unfinished
        *lines, rest = (unfinished + data).split(b"\n")
        unfinished = rest[:LONGEST_LINE]
        for line in lines:
            receive(line.decode(errors="replace").removesuffix("\r"))

    finished = execute(argv, context, on_stdout=feed, env={"LC_ALL": "C.UTF-8"})
    if unfinished:
        feed(b"\n")
    return finished


def read_container(name: str, since: datetime, position: str | None, matches: Matches, context: RunContext) -> str:
    """Returns the time stamp of the last line. `--since` includes its own moment, so that line comes again."""
    start = latest = position or f"{since.astimezone(UTC):%Y-%m-%dT%H:%M:%S.%f}000Z"
    complaint = ""

    def receive(line: str) -> None:
        nonlocal latest, complaint
        if not (parts := _STAMPED.match(line)):
            complaint = line or complaint
        elif (stamp := f"{parts[1]}.{parts[2] or '':0<9}Z") > start:
            latest = max(latest, stamp)
            matches.add(parts[3])

    # docker passes the container's standard error on as its own, and that is where most errors are logged.
    merged = ["/bin/sh", "-c", 'exec "$@" 2>&1', "sh"]
    if _each_line([*merged, "docker", "logs", "--timestamps", "--since", start, name], context, receive).exit_code:
        raise HearthError(context.say("checks.program_failed", program="docker", cause=complaint[:300]))
    return latest


def read_unit(name: str, since: datetime, position: str | None, matches: Matches, context: RunContext) -> str | None:
    """Returns the journal's cursor of the last entry."""
    start = f"--after-cursor={position}" if position else f"--since=@{int(since.timestamp())}"

    def receive(line: str) -> None:
        nonlocal position
        with suppress(ValueError):
            entry = json.loads(line)
            position, message = entry["__CURSOR"], entry.get("MESSAGE") or ""
            # A message that is not UTF-8 comes as a list of its bytes, and a field given twice as a list of texts.
            if isinstance(message, list) and isinstance(message[0], int):
                message = bytes(message).decode(errors="replace")
            matches.add_block(str(message).encode(errors="replace"))

    options = ["--output=json", "--output-fields=MESSAGE", "--all", "--no-pager"]
    finished = _each_line(["journalctl", f"--unit={name}", start, *options], context, receive)
    if finished.exit_code:
        raise HearthError(
            context.say("checks.program_failed", program="journalctl", cause=finished.output.strip()[:300])
        )
    # Without the right group, journalctl shows nothing, gives a hint and exits 0.
    if position is None and "not seeing messages" in finished.output:
        raise HearthError(context.say("checks.no_journal"))
    return position
