import pytest

from agent.core.caller import OWNER
from agent.llm.interface import Listener, Message


@pytest.fixture
def settings():
    """The [assistant] section, which a test may fill in before its first turn."""
    return {}


@pytest.fixture
def assistant(hearth, settings):
    def assistant():
        if "assistant" not in vars(hearth):
            hearth.config = type(hearth.config).model_validate({**dict(hearth.config), "assistant": settings})
        return hearth.assistant

    return assistant


@pytest.fixture
def say(assistant, model):
    """Takes one turn as a stateless client does, with the model's replies given. The history is `say.history`."""

    def say(text, *replies, caller=OWNER, system=None):
        model.replies += replies
        say.history.append(Message("user", text))
        heard, opening = [], [Message("system", system)] if system else []
        answer = assistant().converse([*opening, *say.history], caller, Listener(heard.append))
        assert "".join(heard) == answer.text
        say.history.append(Message("assistant", answer.text))
        return answer

    say.history = []
    return say
