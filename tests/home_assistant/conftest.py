import pytest

from agent.core.config import Config
from tests.home_assistant.fake_core import TOKEN, FakeCore
from tests.home_assistant.house import ENTITIES

ALLOWED = ["lock.front", "cover.garage", "alarm_control_panel.house"]


@pytest.fixture
def fake_core():
    core = FakeCore(ENTITIES)
    yield core
    core.close()


@pytest.fixture
def config(fake_core):
    section = {
        "url": fake_core.url,
        "token": TOKEN,
        "allow_guarded": ALLOWED,
        "extra_services": ["remote.send_command"],
    }
    return Config(timezone="Europe/Berlin", model={"name": "none"}, embedder={"name": "none"}, home_assistant=section)


@pytest.fixture
def link(hearth):
    hearth.home_assistant.connect(60)
    return hearth.home_assistant
