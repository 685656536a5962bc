"""A task: a trigger, an action and its options."""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, model_validator

from agent.core.actions import Action, WebUrl
from agent.core.fields import YEAR_SECONDS, Label, Language, Moment, Seconds, Strict, Text, fold_case
from agent.core.triggers import Once, Trigger

TaskId = Annotated[str, Field(pattern=r"^\w[\w.-]*$", max_length=64)]
# A deleted task is hidden, and kept for a while so that "undo" can bring it back.
TaskStatus = Annotated[
    Literal["active", "paused", "completed", "failed", "cancelled", "deleted"], BeforeValidator(fold_case)
]


class MemoryOptions(Strict):
    enabled: bool = True
    version: int = Field(1, ge=1, le=1_000_000)
    mode: Annotated[Literal["task_only", "shared"], BeforeValidator(fold_case)] = "shared"
    inject: Annotated[Literal["auto", "manual"], BeforeValidator(fold_case)] = "auto"
    ttl_days: int | None = Field(None, ge=1, le=36_500)
    max_entries: int | None = Field(None, ge=1, le=1_000_000)
    tags: list[Label] = []


class Habits(Strict):
    """Parameters that Hearth may tune, and the metric that judges them."""

    parameters: dict[
        Annotated[str, Field(pattern=r"^[A-Za-z]\w*$")], Annotated[list[int | float | Label], Field(min_length=1)]
    ] = Field(min_length=1, description="The allowed values of each; the first is the default")
    metric: Label
    goal: Annotated[Literal["minimize", "maximize"], BeforeValidator(fold_case)] = "minimize"
    window_hours: Literal[1, 2, 3, 4, 6, 8, 12, 24] = 6


class TaskSpec(Strict):
    """A task as its owner writes it."""

    id: TaskId | None = None
    name: Label | None = None
    trigger: Trigger
    action: Action
    status: TaskStatus = "active"
    paused_from: Moment | None = Field(None, description="When the pause that ends at `paused_until` begins")
    paused_until: Moment | None = Field(None, description="Runs before this moment are left out")
    until: Moment | None = Field(None, description="No run starts after this moment")
    language: Language | None = Field(None, description="Of notices and summaries; by default that of the task's text")
    request: Text | None = Field(None, description="The owner's own words, if the task was made from a sentence")
    timeout: float | None = Field(None, gt=0, le=YEAR_SECONDS, description="Seconds; the default depends on the action")
    retries: int = Field(0, ge=0, le=20)
    retry_delay: Seconds = Field(30, description="Seconds before the first retry; doubled for each later one")
    catch_up: bool = Field(True, description="Whether runs missed in downtime are made up by one late run")
    summarize: Annotated[Literal["always", "on_change", "never"], BeforeValidator(fold_case)] | None = None
    channel: Label | None = None
    ping: WebUrl | None = Field(None, description="A Healthchecks or Uptime Kuma URL to call after each run")
    memory: MemoryOptions = MemoryOptions()
    habits: Habits | None = None

    @model_validator(mode="before")
    @classmethod
    def _drop_reply_fields(cls, data: Any) -> Any:
        """A task that was read from the API can be sent back as it is."""
        if not isinstance(data, dict):
            return data
        added = {*Task.model_fields, "next_runs", "warnings"} - cls.model_fields.keys()
        return {key: value for key, value in data.items() if key not in added}

    def is_resting(self, moment: datetime) -> bool:
        """Whether the moment lies in a pause that has an end."""
        return bool(self.paused_until and (self.paused_from or moment) <= moment < self.paused_until)

    @property
    def is_one_shot(self) -> bool:
        return isinstance(self.trigger, Once)


class Task(TaskSpec):
    """A saved task: its trigger is settled and its language known."""

    id: TaskId
    language: Language
    revision: int
    created_at: datetime
    next_run_at: datetime | None = None
    ended_at: datetime | None = None

    @property
    def title(self) -> str:
        return self.name or self.id

    @property
    def is_live(self) -> bool:
        return self.status in ("active", "paused")
