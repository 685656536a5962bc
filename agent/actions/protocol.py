"""The job protocol: notes go to a command in its environment, and come back as lines in a file."""

from contextlib import suppress
from pathlib import Path

from agent.actions.context import RunContext
from agent.core.run import Report

_OUTPUT_FILE, _MEMORY_FILE = "output", "memory.json"
_LONGEST_LINE, _MOST_ITEMS = 32_000, 100
_LARGEST_METRIC = 1e100  # sums and squares of metrics must stay finite


def job_environment(context: RunContext) -> dict[str, str]:
    context.folder.mkdir(parents=True, exist_ok=True)
    notes, output, memory = context.notes, context.folder / _OUTPUT_FILE, context.folder / _MEMORY_FILE
    output.touch()
    memory.write_text(notes.model_dump_json(), encoding="utf-8")
    return {
        "HEARTH_TASK_ID": context.task.id,
        "HEARTH_LAST_STATUS": notes.last_status or "",
        "HEARTH_CHECKPOINT": notes.checkpoint or "",
        "HEARTH_STEP": notes.step or "",
        "HEARTH_MEMORY": str(memory),
        "HEARTH_OUTPUT": str(output),
        **{f"HEARTH_PARAM_{name.upper()}": value for name, value in notes.parameters.items()},
    }


def read_report(folder: Path, report: Report) -> None:
    """Add what the job wrote to `report`, however the job ended."""
    path = folder / _OUTPUT_FILE
    if not path.is_file():
        return
    with path.open(encoding="utf-8", errors="replace") as file:
        overlong = False
        while line := file.readline(_LONGEST_LINE):
            # Half a checkpoint is worse than the one before it, so an overlong line is dropped whole.
            continues, overlong = overlong, len(line) == _LONGEST_LINE and not line.endswith("\n")
            key, equals, value = line.replace("\0", "").partition("=")
            if equals and not (continues or overlong):
                _add(report, key.strip(), value.strip())


def _add(report: Report, key: str, value: str) -> None:
    lists = {"attention": report.attention, "resolved": report.resolved, "finding": report.findings}
    if key == "checkpoint":
        report.checkpoint = value
    elif key == "step":
        report.step = value
    elif key in lists and value and value not in lists[key] and len(lists[key]) < _MOST_ITEMS:
        lists[key].append(value)
    elif key.startswith("metric.") and (name := key.removeprefix("metric.")):
        with suppress(ValueError):
            if abs(float(value)) <= _LARGEST_METRIC and (name in report.metrics or len(report.metrics) < _MOST_ITEMS):
                report.metrics[name] = float(value)
