"""The [assistant] section."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, SecretStr, model_validator

from agent.core.fields import Label, Strict, Text, fold_case

PLACEHOLDER = re.compile(r"(?<![{$%])\{([a-z]\w*)\}")
BUILT_IN_TOOLS = ("search_memory", "list_tasks", "task_runs", "system_status", "read_file", "save_note")
_INTERPRETER = re.compile(r"(?:ba|da|z|k|a|fi)?sh|python[\d.]*|perl|ruby|node|php")
_CODE_OPTION = re.compile(r"-[a-z]*[cer]|--eval|--command")

_Name = Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]*$", max_length=40)]


class Parameter(Strict):
    type: Annotated[Literal["string", "integer", "number", "boolean"], BeforeValidator(fold_case)] = "string"
    choices: list[Label] = Field([], description="The only values that a string may have")
    default: str | int | float | bool | None = Field(None, description="Without one, the parameter is required")

    @model_validator(mode="before")
    @classmethod
    def _expand_short_forms(cls, data: Any) -> Any:
        return {"type": data} if isinstance(data, str) else {"choices": data} if isinstance(data, list) else data


class ToolConfig(Strict):
    """A program or an HTTP call that the model may use. `{name}` stands for a parameter's value."""

    description: Label
    parameters: dict[_Name, Parameter] = {}
    argv: list[Text] = []
    url: Text | None = None
    method: Annotated[Literal["get", "post", "put", "patch", "delete"], BeforeValidator(fold_case)] = "get"
    headers: dict[Label, SecretStr] = {}
    timeout: float = Field(30, gt=0, le=3600, description="Seconds")

    @model_validator(mode="after")
    def _check(self) -> Self:
        if bool(self.argv) == bool(self.url):
            raise ValueError("give exactly one of argv and url")
        if unknown := set(PLACEHOLDER.findall(" ".join([*self.argv, self.url or ""]))) - self.parameters.keys():
            raise ValueError(f"{{{min(unknown)}}} is not one of the tool's parameters")
        if self.url and not re.match(r"https?://[^/?{}]+(?:[/?]|$)", self.url, re.IGNORECASE):
            raise ValueError("the url must begin with http:// or https:// and a host that has no placeholder")
        for text in self._code():
            if free := [name for name in PLACEHOLDER.findall(text) if self._is_free_text(name)]:
                raise ValueError(
                    f'{{{free[0]}}} would be run as code; use "$HEARTH_ARG_{free[0].upper()}", or give it choices'
                )
        return self

    def _code(self) -> list[str]:
        """The arguments that name the program, or that an interpreter or a remote shell would run."""
        code, names = self.argv[:1], [Path(argument).name for argument in self.argv]
        for at, name in enumerate(names):
            if name == "ssh":
                code += self.argv[at:]
            elif _CODE_OPTION.fullmatch(name) and any(map(_INTERPRETER.fullmatch, names[:at])):
                code += self.argv[at + 1 : at + 2]
        return code

    def _is_free_text(self, name: str) -> bool:
        return self.parameters[name].type == "string" and not self.parameters[name].choices


def _absolute(path: Path) -> Path:
    if not str(path).startswith(("/", "~/")) and str(path) != "~":
        raise ValueError("must be an absolute path")
    return path.expanduser()


def _not_built_in(name: str) -> str:
    if name in BUILT_IN_TOOLS:
        raise ValueError("a built-in tool has this name")
    return name


class AssistantConfig(Strict):
    folders: list[Annotated[Path, AfterValidator(_absolute)]] = Field([], description="Whose files the model may read")
    tools: dict[Annotated[_Name, AfterValidator(_not_built_in)], ToolConfig] = Field({}, max_length=20)
    summarize_every: int = Field(5, ge=1, description="Turns of conversation between summaries")
    reply_tokens: int = Field(300, ge=16, description="The longest reply, unless the client sets its own")
