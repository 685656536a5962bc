"""A set of tools: checks each call's arguments, runs it within its time, and hands any error back as text."""

import logging
import queue
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import ConfigDict, Field, ValidationError, create_model

from agent.assistant.calls import Call, Result, Signature
from agent.core.config.assistant import Parameter
from agent.core.errors import HearthError, explain
from agent.core.secrets import redact
from agent.llm.tokens import excerpt

if TYPE_CHECKING:
    from langchain_core.tools import StructuredTool

log = logging.getLogger(__name__)

RESULT_TOKENS = 350
_LENIENT = ConfigDict(extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False, protected_namespaces=())
_TYPES = {
    "string": Annotated[str, Field(max_length=2000, pattern=r"^[^\x00]*$")],
    "integer": int,
    "number": float,
    "boolean": bool,
}


@dataclass(frozen=True)
class Tool:
    signature: Signature
    function: Callable[..., str]
    """Takes the parameters by name. A HearthError or an OSError is handed back to the model."""
    timeout: float = 20

    def as_langchain(self) -> "StructuredTool":
        from langchain_core.tools import StructuredTool  # half a second and 24 MB, which most turns never need

        parameters = self.signature.parameters
        # The fields are numbered, since an owner's parameter may be called `json` or `config`, which are taken.
        fields: dict[str, Any] = {f"p{at}": _field(*item) for at, item in enumerate(parameters.items())}
        schema = create_model(self.signature.name, __config__=_LENIENT, **fields)

        def call(**given: object) -> str:
            return self.function(**schema.model_validate(given).model_dump(by_alias=True))

        name, description = self.signature.name, self.signature.description
        return StructuredTool(name=name, description=description, args_schema=schema.model_json_schema(), func=call)


def _field(name: str, parameter: Parameter) -> tuple[Any, Any]:
    kind = Literal[tuple(parameter.choices)] if parameter.choices else _TYPES[parameter.type]
    return kind, Field(... if parameter.default is None else parameter.default, alias=name)


class Toolbox:
    def __init__(self, tools: Sequence[Tool], secrets: Sequence[str], cancelled: threading.Event) -> None:
        self._tools = {tool.signature.name: tool for tool in tools}
        self._secrets, self._cancelled = secrets, cancelled
        self.signatures = [tool.signature for tool in tools]

    def use(self, call: Call) -> Result:
        tool, results = self._tools[call.name], queue.SimpleQueue[Result]()
        # A read from a dead mount can't be interrupted, only left behind.
        threading.Thread(target=lambda: results.put(_invoke(tool, call)), name="tool", daemon=True).start()
        deadline = time.monotonic() + tool.timeout
        while time.monotonic() < deadline and not self._cancelled.is_set():
            try:
                result = results.get(timeout=0.1)
            except queue.Empty:
                continue
            return Result(excerpt(redact(result.text.strip(), self._secrets), RESULT_TOKENS), result.ok)
        return Result(f"{call.name} did not finish within {tool.timeout:g} s.", ok=False)


def _invoke(tool: Tool, call: Call) -> Result:
    try:
        given = {name: value for name, value in call.arguments.items() if value is not None}
        return Result(tool.as_langchain().invoke(given))
    except ValidationError as error:
        return Result(f"{explain(error)}. Call it as {tool.signature}", ok=False)
    except (HearthError, OSError) as error:
        return Result(str(error), ok=False)
    except Exception as error:
        log.exception("The tool %s raised", call.name)
        return Result(f"{call.name} failed: {error!r}", ok=False)
