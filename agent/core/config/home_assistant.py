"""The [home_assistant] section."""

from pydantic import SecretStr

from agent.core.fields import Strict, Text


class HomeAssistantConfig(Strict):
    url: Text
    token: SecretStr
