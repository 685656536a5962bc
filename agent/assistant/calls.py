"""Hermes's <tool_call> format: how tools are shown, how a call is constrained, and how it is read."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from pydantic import JsonValue

from agent.core.config.assistant import Parameter
from agent.core.errors import HearthError
from agent.llm.grammar import literal, one_of
from agent.llm.interface import Message

CALL_TAG = "<tool_call>"
_TAG = re.compile(r"<(?=/?(?:tool_call|tool_response|tools|memory|input)>)", re.IGNORECASE)
_VALUE_RULES = r"""
prose ::= [^<] ([^<] | "<" [^t] | "<t" [^o])*
string ::= "\"" ([^"\\\x00-\x1f] | "\\" ["\\/nt])* "\""
integer ::= "-"? ("0" | [1-9] [0-9]{0,14})
number ::= integer ("." [0-9]{1,9})?
boolean ::= "true" | "false"
"""


@dataclass(frozen=True)
class Signature:
    name: str
    description: str
    parameters: dict[str, Parameter] = field(default_factory=dict)

    def __str__(self) -> str:
        """A quarter of the tokens of the JSON schema that Hermes's own template would show."""
        shown = ", ".join(_shown(name, parameter) for name, parameter in self.parameters.items())
        return f"{self.name}({shown}): {self.description}"


@dataclass(frozen=True)
class Call:
    name: str
    arguments: dict[str, JsonValue]


@dataclass(frozen=True)
class Result:
    text: str
    ok: bool = True

    def as_message(self) -> Message:
        return Message("tool", f"<tool_response>\n{'' if self.ok else 'Error: '}{as_data(self.text)}\n</tool_response>")


def as_data(text: str) -> str:
    """Hermes has a token for each of its tags, so text from outside must not be able to spell one."""
    return _TAG.sub("< ", text)


def grammar(tools: Sequence[Signature]) -> str:
    """Prose, or one call of one of `tools`, or the one and then the other."""
    if not tools:
        return f"root ::= prose{_VALUE_RULES}"
    calls = " | ".join(map(_call_rule, tools))
    return f'root ::= prose call? | call\ncall ::= "{CALL_TAG}" "\\n"? ({calls}) "\\n"? "</tool_call>"{_VALUE_RULES}'


def parse_call(text: str) -> Call:
    """The first call in a reply. A remote server may have ignored the grammar, so nothing is taken on trust."""
    try:
        call, _ = json.JSONDecoder().raw_decode(text.partition(CALL_TAG)[2].strip())
        call = call[0] if isinstance(call, list) and call else call
        arguments = call.get("arguments") or {} if isinstance(call, dict) else None
        arguments = json.loads(arguments) if isinstance(arguments, str) else arguments
    except (ValueError, RecursionError) as error:
        raise HearthError("The tool call is not valid JSON.") from error
    if not isinstance(arguments, dict) or not isinstance(call.get("name"), str):
        raise HearthError('A tool call must be {"name": ..., "arguments": {...}}.')
    return Call(call["name"], arguments)


def _shown(name: str, parameter: Parameter) -> str:
    kind = "|".join(parameter.choices) or (parameter.type if parameter.type != "string" else "")
    return name + ("" if parameter.default is None else "?") + (kind and f": {kind}")


def _call_rule(tool: Signature) -> str:
    def pair(name: str) -> str:
        parameter = tool.parameters[name]
        choices = [json.dumps(choice, ensure_ascii=False) for choice in parameter.choices]
        return f"{literal(json.dumps(name) + ': ')} {one_of(choices) if choices else parameter.type}"

    def followed(first: str, optional: Sequence[str]) -> str:
        return " ".join([first, *(f'(", " {pair(name)})?' for name in optional)])

    required = [name for name, parameter in tool.parameters.items() if parameter.default is None]
    optional = [name for name in tool.parameters if name not in required]
    if required:
        body = followed(' ", " '.join(map(pair, required)), optional)
    else:
        body = " | ".join([*(followed(pair(name), optional[at + 1 :]) for at, name in enumerate(optional)), '""'])
    opening = literal('{"name": "' + tool.name + '", "arguments": {')
    return f'{opening} ({body}) "}}}}"'
