"""What an action is given."""

import threading
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import JsonValue

from agent.core.clock import Clock
from agent.core.config import Config
from agent.core.home import Home
from agent.core.run import Notes, Run
from agent.core.task import Task
from agent.language.wording import say
from agent.store.database import Database

if TYPE_CHECKING:
    from agent.assistant.assistant import Assistant
    from agent.homeassistant.client import HomeAssistant


class StoppedError(Exception):
    """The run is out of time, or Hearth is stopping. The runner records which."""

    def __init__(self, output: str = "") -> None:
        self.output = output


@dataclass(frozen=True)
class Services:
    config: Config
    home: Home
    clock: Clock
    database: Database
    assistant: "Assistant | None" = None
    home_assistant: "HomeAssistant | None" = None


@dataclass(frozen=True)
class RunContext:
    task: Task
    run: Run
    services: Services
    timeout: float
    notes: Notes = field(default_factory=Notes)
    state: Mapping[str, JsonValue] = field(default_factory=dict)
    """The last `Outcome.state` of this task."""
    clock_trusted: bool = True
    """False after a jump of the clock: nothing may be deleted for its age."""
    stop: threading.Event = field(default_factory=threading.Event)
    """Set when the time is up or Hearth is stopping."""
    _began: float = field(default_factory=time.monotonic)

    @property
    def folder(self) -> Path:
        return self.services.home.run_folder(self.run.id)

    @property
    def seconds_left(self) -> float:
        return max(0, self._began + self.timeout - time.monotonic())

    def check_stop(self) -> None:
        if self.stop.is_set() or not self.seconds_left:
            raise StoppedError

    def say(self, key: str, /, **values: object) -> str:
        return say(self.task.language, key, **values)
