import pytest

from tests.memory.rig import WordEmbedder


@pytest.fixture
def embedder(hearth):
    """Ask for this before `hindsight`; without it the embedder is off."""
    hearth.embedder = WordEmbedder()
    return hearth.embedder


@pytest.fixture
def hindsight(hearth):
    hearth.database.execute("PRAGMA synchronous = OFF")
    return hearth.hindsight
