"""One run of a task: what it starts with, what it leaves, and its summary."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from pydantic import BaseModel, JsonValue

RunStatus = Literal["queued", "running", "succeeded", "failed", "timed_out", "interrupted", "skipped"]
RunCause = Literal["schedule", "manual", "state", "exec"]
FAILURES: tuple[RunStatus, ...] = ("failed", "timed_out", "interrupted")


class Summary(BaseModel):
    goal: str
    status: RunStatus
    parameters: dict[str, JsonValue]
    at: datetime
    result: str
    lesson: str | None = None
    preferences: list[str] = []
    written_by: Literal["code", "model"] = "code"


class Run(BaseModel):
    id: str
    task_id: str
    status: RunStatus
    cause: RunCause
    due_at: datetime
    late: bool = False
    attempt: int = 1
    started_at: datetime | None = None
    finished_at: datetime | None = None
    exit_code: int | None = None
    result: str = ""
    output: str = ""
    metrics: dict[str, float] = {}
    uneventful: bool = False
    summary: Summary | None = None

    @property
    def best_result(self) -> str:
        return self.summary.result if self.summary else self.result

    @property
    def seconds(self) -> float | None:
        return (self.finished_at - self.started_at).total_seconds() if self.started_at and self.finished_at else None


class Notes(BaseModel):
    """What a run starts with. A command reads it as the JSON file `$HEARTH_MEMORY`."""

    version: int = 0
    last_status: RunStatus | None = None
    last_result: str | None = None
    last_finding: str | None = None
    checkpoint: str | None = None
    step: str | None = None
    attention: list[str] = []
    recent: list[Summary] = []
    lessons: list[str] = []
    shared: list[str] = []
    parameters: dict[str, str] = {}


@dataclass
class Report:
    """What a run says through the job protocol."""

    checkpoint: str | None = None
    step: str | None = None
    metrics: dict[str, float] = field(default_factory=dict)
    attention: list[str] = field(default_factory=list)
    resolved: list[str] = field(default_factory=list)
    findings: list[str] = field(default_factory=list)


@dataclass
class Outcome:
    """How an action ended."""

    status: RunStatus
    result: str
    """One plain line, written by code in the task's language; for a failure, its cause."""
    output: str = ""
    exit_code: int | None = None
    report: Report = field(default_factory=Report)
    notice: str | None = None
    """Text that the owner must get whatever the alert rules say: a reminder, a matched log line, a digest."""
    state: dict[str, JsonValue] | None = None
    """The action's own bookkeeping, saved with the result and handed to its next run. None keeps the old."""
    uneventful: bool = False
    """A check that found nothing to tell."""
