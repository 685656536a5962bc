"""One module for each kind of work, named after the action's `type`."""

from datetime import datetime
from importlib import import_module
from typing import Any, Literal, Protocol, cast

from pydantic import JsonValue

from agent.actions.context import RunContext
from agent.core.actions import Action
from agent.core.config import Config
from agent.core.fields import Language
from agent.core.run import Outcome

State = dict[str, JsonValue]
Lane = Literal["instant", "check", "job", "model"]


class Performer(Protocol):
    """What every action module defines."""

    LANE: Lane
    """Each lane has its own workers, so slow work never holds up quick work."""
    TIMEOUT: float
    """Seconds, unless the task sets its own."""

    def run(self, action: Any, context: RunContext, /) -> Outcome:
        """Do the work. A HearthError or an OSError fails the run, with its message as the cause."""


def performer(action: Action) -> Performer:
    return cast(Performer, import_module(f"{__name__}.{action.type}"))


def check(action: Action, config: Config) -> None:
    """Refuse an action that the configuration forbids, by the module's optional `check` function."""
    if own_check := getattr(performer(action), "check", None):
        own_check(action, config)


def starting_state(action: Action, state: State, now: datetime) -> State:
    """The state to save with a new or changed action, from the module's optional `starting_state` function."""
    own_start = getattr(performer(action), "starting_state", None)
    return (own_start and own_start(action, state, now)) or state


def warnings(action: Action, language: Language) -> list[str]:
    """What would make the action fail if it ran now, from the module's optional `warnings` function."""
    own_warnings = getattr(performer(action), "warnings", None)
    return own_warnings(action, language) if own_warnings else []
