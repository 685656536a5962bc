"""What a `prompt` task gives the model to read: a command's output, a file, a page, or a feed's new entries."""

import hashlib
import html
import io
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import httpx
from pydantic import JsonValue

from agent.actions import command
from agent.actions.context import RunContext
from agent.assistant.files import read_ends
from agent.core.actions import Command, PromptInput
from agent.core.errors import HearthError
from agent.core.run import Outcome
from agent.core.secrets import redact
from agent.llm.tokens import head

_MOST_BYTES = 5_000_000
_MOST_ENTRIES, _ENTRY_TOKENS, _REMEMBERED_ENTRIES = 12, 50, 2000
_HIDDEN = re.compile(r"<(script|style|nav|svg|head)\b.*?(?:</\1\s*>|\Z)|<!--.*?(?:-->|\Z)", re.IGNORECASE | re.DOTALL)
_TAG = re.compile(r"</?[A-Za-z!][^<>]*>")


@dataclass(frozen=True)
class Input:
    text: str = ""
    state: dict[str, JsonValue] | None = None


def read_input(source: PromptInput | None, context: RunContext) -> Input | Outcome:
    """An Outcome means that there is nothing to ask the model: the input failed, or has nothing new."""
    source = source or PromptInput.model_construct()
    try:
        if source.command:
            outcome = command.run(Command(command=source.command), context)
            if outcome.status == "succeeded":
                return Input(outcome.output.strip() or outcome.result)
            return replace(outcome, result=context.say("assistant.input_failed", cause=outcome.result))
        if source.file:
            return Input(read_ends(Path(source.file).expanduser()))
        if source.url:
            return Input(_page(source.url, context))
        return _new_entries(source.feed, context) if source.feed else Input()
    except (HearthError, OSError) as error:
        return Outcome("failed", context.say("assistant.input_failed", cause=redact(str(error))))


def _fetch(url: str, context: RunContext) -> tuple[bytes, httpx.Response]:
    body = bytearray()
    try:
        with httpx.stream("GET", url, follow_redirects=True, timeout=min(30, context.seconds_left + 0.1)) as response:
            if not response.is_success:
                raise HearthError(f"{url}: HTTP {response.status_code} {response.reason_phrase}")
            for chunk in response.iter_bytes():
                context.check_stop()
                body += chunk
                if len(body) > _MOST_BYTES:
                    break
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        context.check_stop()
        raise HearthError(f"{url}: {str(error) or type(error).__name__}") from error
    return bytes(body), response


def _page(url: str, context: RunContext) -> str:
    body, response = _fetch(url, context)
    text = body.decode(response.encoding or "utf-8", errors="replace")
    if "\0" in text:
        raise HearthError(f"{url}: {response.headers.get('content-type', 'binary')}, not text")
    return _without_markup(text) if "html" in response.headers.get("content-type", "") else text


def _without_markup(text: str) -> str:
    return " ".join(html.unescape(_TAG.sub(" ", _HIDDEN.sub(" ", text))).split())


def _new_entries(url: str, context: RunContext) -> Input | Outcome:
    import feedparser

    # Given bytes and not a stream, feedparser would try them as a file name first.
    feed = feedparser.parse(io.BytesIO(_fetch(url, context)[0]))
    if not feed.get("version"):
        raise HearthError(context.say("assistant.not_a_feed", url=url))
    seen = stored if isinstance(stored := context.state.get("seen"), list) else []
    entries = {_identity(entry): entry for entry in feed.entries[:_REMEMBERED_ENTRIES]}
    new = [entry for identity, entry in entries.items() if identity not in seen]
    if not new:
        return Outcome("succeeded", context.say("assistant.nothing_new"), uneventful=True)
    new.sort(key=lambda entry: entry.get("published_parsed") or dict.get(entry, "updated_parsed") or (), reverse=True)
    lines = [_entry_line(entry) for entry in new[:_MOST_ENTRIES]]
    lines += [f"(+{len(new) - _MOST_ENTRIES} older)"] if len(new) > _MOST_ENTRIES else []
    remembered: list[JsonValue] = [*entries, *(identity for identity in seen if identity not in entries)]
    return Input("\n".join(lines), {"seen": remembered[:_REMEMBERED_ENTRIES]})


def _identity(entry: Any) -> str:
    name = entry.get("id") or f"{entry.get('link')} {entry.get('title') or entry.get('summary')}"
    return hashlib.sha256(name.encode(errors="replace")).hexdigest()[:12]


def _entry_line(entry: Any) -> str:
    parts = (_without_markup(entry.get(name, "")) for name in ("title", "summary"))
    return head(f"- {': '.join(filter(None, parts))}", _ENTRY_TOKENS).rstrip()
