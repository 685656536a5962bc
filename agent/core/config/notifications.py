"""The [notifications] section."""

from pydantic import Field, SecretStr

from agent.core.fields import Strict


class NotificationsConfig(Strict):
    channels: dict[str, SecretStr] = Field({}, description="An Apprise URL for each name")
