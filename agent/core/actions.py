"""What a task does. Each `type` is carried out by the module of that name in `agent.actions`."""

import re
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, JsonValue, model_validator

from agent.core.fields import Label, Strict, Text, fold_type


def is_local(path: str) -> bool:
    return path.startswith(("/", "~"))


def listed(value: object) -> object:
    return [value] if isinstance(value, str) else value


def _check_local(path: str) -> str:
    if not is_local(path):
        raise ValueError("give a full path on this machine, starting with / or ~")
    return path


def check_destination(destination: str) -> str:
    # rclone reads ":backend,option=value:" and "name,option=value:" as configuration, which can name a program to run.
    if not is_local(destination) and not re.match(r"[\w.][\w.+@ -]*:(?!//)", destination):
        raise ValueError("give a full path, or a remote that was set up with `rclone config`, as NAME:FOLDER")
    return destination


def _check_container(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]*", name):
        raise ValueError("a container's name is made of letters, digits, _ . and -")
    return name


def _check_log(path: str) -> str:
    kind, _, name = path.partition(":")
    if kind == "container":
        _check_container(name)
    elif not is_local(path) and not (kind == "unit" and re.fullmatch(r"\w[\w:.@\\-]*", name)):
        raise ValueError("give the full path of a file or folder, container:NAME or unit:NAME")
    return path


def _check_url(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0 or re.search(r"\s", url):
        raise ValueError("give a URL that starts with http:// or https:// and holds no spaces")
    return url


LocalPath = Annotated[Text, AfterValidator(_check_local)]
Destination = Annotated[Text, AfterValidator(check_destination)]
WebUrl = Annotated[Text, AfterValidator(_check_url)]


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
    source: LocalPath
    destination: Destination
    keep_days: int | None = Field(None, ge=1, le=36_500, description="By default every version is kept")
    exclude: Annotated[list[Text], BeforeValidator(listed)] = []
    hard_links: bool = Field(True, description="Whether a new series uses hard links where the destination has them")
    notify: bool = Field(True, description="Whether a backup that went well sends a notice")
    copy_from: Destination | None = Field(None, description="An earlier destination whose versions are copied, once")


class LogWatch(Strict):
    type: Literal["log_watch"] = "log_watch"
    path: Annotated[Text, AfterValidator(_check_log)]
    pattern: Text
    regex: bool = False
    case_sensitive: bool = False

    @model_validator(mode="after")
    def _check_pattern(self) -> Self:
        if "\n" in self.pattern:
            raise ValueError("pattern is matched against one line at a time, so it can't hold a line break")
        try:
            re.compile(self.pattern if self.regex else "")
        except (re.error, OverflowError, RecursionError) as error:
            raise ValueError(f"pattern is not a regular expression: {error}") from None
        return self


class HttpCheck(Strict):
    type: Literal["http_check"] = "http_check"
    url: WebUrl
    status: int | None = Field(None, ge=100, le=599, description="The status expected; by default any below 400")
    contains: Text | None = Field(None, description="Text that the first megabyte of the reply must hold")
    verify_tls: bool = True


class DiskCheck(Strict):
    type: Literal["disk_check"] = "disk_check"
    path: LocalPath
    max_percent: float = Field(90, gt=0, le=100)


class ContainerCheck(Strict):
    type: Literal["container_check"] = "container_check"
    container: Annotated[Label, AfterValidator(_check_container)]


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
