"""What a task does. Each `type` is carried out by the module of that name in `agent.actions`."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, JsonValue, model_validator

from agent.core.fields import Label, Strict, Text, fold_type


class Notify(Strict):
    type: Literal["notify"] = "notify"
    message: Text


class Command(Strict):
    type: Literal["command"] = "command"
    command: Text
    cwd: Text | None = None
    env: dict[Annotated[str, Field(pattern=r"^[A-Za-z_]\w*$")], Annotated[str, Field(pattern=r"^[^\x00]*$")]] = {}
    shell: Text = "/bin/sh"
    stdin: Text | None = None


class PromptInput(Strict):
    command: Text | None = None
    file: Text | None = None
    url: Text | None = None
    feed: Text | None = None

    @model_validator(mode="after")
    def _check_one_source(self) -> Self:
        if len(self.model_dump(exclude_none=True)) != 1:
            raise ValueError("give exactly one of command, file, url and feed")
        return self


class Prompt(Strict):
    type: Literal["prompt"] = "prompt"
    prompt: Text
    input: PromptInput | None = None
    tools: list[Label] = []


class Backup(Strict):
    type: Literal["backup"] = "backup"
    source: Text
    destination: Text
    keep_days: int | None = Field(None, ge=1, le=36_500)
    exclude: list[Text] = []


class LogWatch(Strict):
    type: Literal["log_watch"] = "log_watch"
    path: Text
    pattern: Text


class HttpCheck(Strict):
    type: Literal["http_check"] = "http_check"
    url: Text


class DiskCheck(Strict):
    type: Literal["disk_check"] = "disk_check"
    path: Text
    max_percent: float = Field(90, gt=0, le=100)


class ContainerCheck(Strict):
    type: Literal["container_check"] = "container_check"
    container: Label


class HomeAssistantCall(Strict):
    type: Literal["home_assistant"] = "home_assistant"
    service: Label
    entity: Label | list[Label]
    data: dict[str, JsonValue] = {}


Action = Annotated[
    Notify | Command | Prompt | Backup | LogWatch | HttpCheck | DiskCheck | ContainerCheck | HomeAssistantCall,
    Field(discriminator="type"),
    BeforeValidator(fold_type),
]
