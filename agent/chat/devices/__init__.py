"""Sentences about Home Assistant's devices. They are read from the client's snapshot, with no network I/O."""

from collections.abc import Callable

from agent.actions.home_assistant import entity_ids
from agent.chat.devices.choosing import RefusalError
from agent.chat.devices.orders import read_order
from agent.chat.devices.questions import answer_history, answer_now
from agent.chat.devices.rules import read_rule
from agent.chat.request import Request
from agent.chat.steps import Save, Step, Tell
from agent.core.actions import Action, HomeAssistantCall
from agent.core.config import Config
from agent.core.errors import ForbiddenError
from agent.homeassistant.client import HomeAssistant
from agent.homeassistant.entities import Entity, House
from agent.store.database import Database
from agent.store.rules import Switchings
from agent.store.tasks import TaskStore

_LONGEST_SENTENCE = 300


class Devices:
    """Each reader returns None for a sentence that is not about a device."""

    def __init__(self, home_assistant: HomeAssistant | None, config: Config, database: Database) -> None:
        self._client, self._config = home_assistant, config
        self._tasks, self._switchings = TaskStore(database), Switchings(database)

    def names(self) -> dict[str, str]:
        return {entity.id: entity.name for entity in self._house().exposed}

    def needs_yes(self, action: Action) -> bool:
        house = self._house()
        return isinstance(action, HomeAssistantCall) and any(
            house.guarded_by(house.entities.get(entity_id) or Entity(entity_id, "unavailable"))
            for entity_id in entity_ids(action)
        )

    def answer(self, request: Request) -> Step | None:
        def read(house: House) -> Step | None:
            if text := answer_history(request, house, self._switchings):
                return Tell(text=text, intent="query")
            if text := answer_now(request, house):
                # The snapshot outlives the connection, and an old reading must not pass for a new one.
                return Tell(text=self._trouble(request) or text, intent="query")
            return None

        step = self._read(request, read)
        return step and step.model_copy(update={"intent": "query"})

    def rule(self, request: Request, read_task: Callable[[Request], Save | None]) -> Step | None:
        return self._read(request, lambda house: read_rule(request, house, self._config, read_task, self._tasks.all))

    def command(self, request: Request) -> Step | None:
        return self._read(request, lambda house: read_order(request, house, self._config))

    def _house(self) -> House:
        return self._client.house() if self._client else House()

    def _read(self, request: Request, read: Callable[[House], Step | None]) -> Step | None:
        if len(request.sentence.words) > _LONGEST_SENTENCE:
            return None
        house = self._house()
        try:
            return read(house)
        except (RefusalError, ForbiddenError) as error:
            return Tell(text=(not house.exposed and self._trouble(request)) or str(error), intent="ask")

    def _trouble(self, request: Request) -> str | None:
        if self._client is None:
            return request.say("devices.not_set_up")
        state, detail = self._client.status()
        return None if state == "connected" else request.say("devices.not_connected", detail=detail)
