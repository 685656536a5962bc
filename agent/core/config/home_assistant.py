"""The [home_assistant] section."""

import re
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field, SecretStr

from agent.core.fields import Seconds, Strict, Text, fold_case

DottedName = Annotated[str, Field(pattern=r"^[a-z0-9_]+\.[a-z0-9_]+$"), BeforeValidator(fold_case)]


def _check_url(url: str) -> str:
    if not re.fullmatch(r"(?i:https?)://[^\s/?#@]+(/[^\s?#]*)?", url.strip()):
        raise ValueError("give the address that you open in a browser, such as http://homeassistant.local:8123")
    return url.strip().rstrip("/")


class HomeAssistantConfig(Strict):
    url: Annotated[Text, AfterValidator(_check_url)]
    token: SecretStr = Field(min_length=1, description="A long-lived access token")
    allow_guarded: list[DottedName] = Field([], description="The locks, alarms and garage doors that Hearth may work")
    extra_services: list[DottedName] = Field([], description="Services that tasks may call beside the built-in ones")
    notify_service: DottedName = "persistent_notification.create"
    cooldown: Seconds = Field(30, description="The least time between two firings of a rule that sets none itself")
    alert_after: Seconds = Field(300, description="How long the connection is lost before an alert")
