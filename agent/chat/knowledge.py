"""What a reader may consult. All of it is rows and config: understanding touches neither disk nor network."""

from dataclasses import dataclass

from agent.chat.devices import Devices
from agent.core.config import Config
from agent.memory.hindsight import Hindsight
from agent.store.runs import RunStore
from agent.tasks.service import TaskService


@dataclass(frozen=True)
class Knowledge:
    tasks: TaskService
    runs: RunStore
    hindsight: Hindsight
    devices: Devices
    config: Config
