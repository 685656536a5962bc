import os

import pytest
from hypothesis import settings

from agent.core.config import Config
from agent.core.home import Home
from agent.store.database import Database
from tests.fakes import FakeClock, ScriptedModel

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture
def home(tmp_path, monkeypatch):
    """An empty home, which the `hearth` command also finds. Weights are shared, so that they download once."""
    for name in [name for name in os.environ if name.startswith("HEARTH_") and name != "HEARTH_MODELS"]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HEARTH_HOME", str(tmp_path / "home"))
    home = Home.from_environment()
    home.create()
    return home


@pytest.fixture
def config():
    return Config(timezone="Europe/Berlin", model={"name": "none"}, embedder={"name": "none"})


@pytest.fixture
def database(home):
    return Database(home.database)


@pytest.fixture
def clock():
    return FakeClock()


@pytest.fixture
def model():
    return ScriptedModel()
