"""Reads a crontab as crontab(5) describes it."""

import hashlib
import json
import re
from dataclasses import dataclass, field
from pathlib import PurePath

from agent.core.errors import HearthError
from agent.core.task import TaskSpec
from agent.tasks import edits

_VARIABLE = re.compile(r"""([A-Za-z_]\w*)\s*=\s*(?:"(.*)"|'(.*)'|(.*))""")
_BARE_PERCENT = re.compile(r"(?<!\\)%")
_DAY = 86400


@dataclass
class Crontab:
    tasks: list[TaskSpec] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    """What Hearth leaves out, or does differently from cron."""


def read_crontab(text: str, name: str, *, has_user_column: bool = False) -> Crontab:
    crontab, variables, comment = Crontab(), dict[str, str](), ""
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if not line or line.startswith("#"):
            comment = line.lstrip("# \t")
            continue
        if variable := _VARIABLE.fullmatch(line):
            variables[variable[1]] = variable[2] or variable[3] or variable[4] or ""
            if variable[1] == "MAILTO":
                crontab.remarks.append(f"line {number}: MAILTO is not used; failures go to Hearth's channels")
        elif line.lower().startswith("@reboot"):
            crontab.remarks.append(f"line {number}: left out, as Hearth has no @reboot; keep it in the crontab")
        else:
            try:
                spec = _job(line, variables, comment, has_user_column)
            except HearthError as error:
                raise HearthError(f"{name}, line {number}: {error}") from error
            if any(spec.id == other.id for other in crontab.tasks):
                crontab.remarks.append(f"line {number}: left out, as it repeats an earlier line")
            else:
                crontab.tasks.append(spec)
        comment = ""
    return crontab


def _job(line: str, variables: dict[str, str], comment: str, has_user_column: bool) -> TaskSpec:
    time_fields = 1 if line.startswith("@") else 5
    *fields, rest = line.split(None, time_fields + has_user_column)
    if len(fields) < time_fields + has_user_column:
        raise HearthError("expected five time fields and a command")
    # An unescaped % ends the command. What follows is its input, in which each further % is a newline.
    command, *input_lines = (part.replace("\\%", "%") for part in _BARE_PERCENT.split(rest))
    expr = " ".join(fields[:time_fields])
    env = {key: value for key, value in variables.items() if key not in ("SHELL", "CRON_TZ", "MAILTO", "MAILFROM")}
    stdin = "\n".join(input_lines)
    action = {"type": "command", "command": command.strip(), "env": env, "shell": variables.get("SHELL") or "/bin/sh"}
    return edits.parse(
        {
            "id": _stable_id(command, [*fields, rest, *sorted(variables.items())]),
            "name": comment if _is_description(comment) else None,
            "trigger": {"type": "cron", "expr": expr, "tz": variables.get("CRON_TZ") or None},
            "action": action | ({"stdin": f"{stdin}\n"} if stdin.strip() else {}),
            # Cron neither makes up for downtime nor stops a long job.
            "catch_up": False,
            "timeout": 7 * _DAY,
        }
    )


def _stable_id(command: str, job: object) -> str:
    """Importing a job twice adds nothing. The same line under other variables, or for another user, is another job."""
    program = PurePath(next(iter(command.split()), "")).stem
    slug = "-".join(re.findall(r"[^\W_]+", program))[:30] or "cron"
    return f"{slug}-{hashlib.sha256(json.dumps(job).encode()).hexdigest()[:6]}"


def _is_description(comment: str) -> bool:
    """Not a job that was commented out, nor the column header of Debian's template."""
    return 0 < len(comment) <= 80 and not re.match(r"[\d*@]|m\s+h\s+dom", comment)
