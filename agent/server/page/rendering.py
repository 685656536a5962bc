"""Templates, the reader's language, and the message that follows a form."""

import secrets
from collections import OrderedDict
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import datetime
from functools import cache, partial
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import Depends, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, RedirectResponse
from fastapi.routing import APIRoute
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from pydantic import ValidationError

from agent.core.errors import HearthError
from agent.core.fields import Language
from agent.core.task import Task
from agent.daemon.parts import Hearth
from agent.language.describe import describe_action, describe_trigger
from agent.language.wording import phrases, say
from agent.server.errors import describe_error

LANGUAGE_COOKIE = "hearth_language"
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


@dataclass(frozen=True)
class Flash:
    text: str
    can_undo: bool = False
    asked: str = ""
    """The sentence that `text` answers, if Hearth is waiting for more."""
    needs_yes: bool = False


class Flashes:
    """Kept on the server, so that a crafted link can't put words on the page."""

    def __init__(self) -> None:
        self._kept = OrderedDict[str, Flash]()

    def put(self, flash: Flash) -> str:
        self._kept[key := secrets.token_hex(8)] = flash
        if len(self._kept) > 50:
            self._kept.popitem(last=False)
        return key

    def take(self, key: str) -> Flash | None:
        return self._kept.pop(key, None)


@cache
def _templates() -> Environment:
    loader = FileSystemLoader(Path(__file__).with_name("templates"))
    environment = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    environment.filters["segment"] = partial(quote, safe="")
    environment.filters["figure"] = lambda value: f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"
    return environment


class Screen:
    """One request's view of the page."""

    def __init__(self, request: Request) -> None:
        self._request = request
        self.hearth: Hearth = request.app.state.hearth
        wanted = request.cookies.get(LANGUAGE_COOKIE) or request.headers.get("accept-language")
        self.language: Language = "zh" if (wanted or self.hearth.config.language).startswith("zh") else "en"

    def say(self, name: str, /, **values: object) -> str:
        return say(self.language, f"page.{name}", **values)

    def label(self, task: Task) -> str:
        text = self.hearth.tasks.label(task, self.language)
        return text[:1].upper() + text[1:]

    def render(self, template: str, status: int = 200, /, **values: object) -> HTMLResponse:
        html = (
            _templates()
            .get_template(f"{template}.html")
            .render(
                values,
                t=self.say,
                term=self._term,
                when=self._when,
                label=self.label,
                what=partial(describe_action, language=self.language),
                schedule=partial(describe_trigger, language=self.language),
                language=self.language,
                path=self._request.url.path,
                flash=self._request.app.state.flashes.take(self._request.query_params.get("said", "")),
            )
        )
        return HTMLResponse(html, status, _HEADERS)

    def redirect(self, path: str, flash: Flash | None = None) -> RedirectResponse:
        query = f"?said={self._request.app.state.flashes.put(flash)}" if flash else ""
        return RedirectResponse(quote(path) + query, 303)

    def _term(self, word: str) -> str:
        """A status or a kind in the reader's language, or as it is if there is no wording for it."""
        return self.say(f"term_{word}") if f"term_{word}" in phrases("page") else word.replace("_", " ")

    def _when(self, moment: datetime | None) -> str:
        if moment is None:
            return ""
        zone = self.hearth.config.zone
        local, today = moment.astimezone(zone), self.hearth.clock.now().astimezone(zone).date()
        name = {-1: "yesterday", 0: "today", 1: "tomorrow"}.get((local.date() - today).days)
        name = name or ("this_year" if local.year == today.year else "other_year")
        return self.say(name, at=local, weekday=self.say("weekdays").split()[local.weekday()])


View = Annotated[Screen, Depends()]


class PageRoute(APIRoute):
    """Shows a refusal as a page, not as JSON."""

    def get_route_handler(self) -> Callable[[Request], Any]:
        handle: Callable[[Request], Awaitable[Response]] = super().get_route_handler()

        async def handle_or_explain(request: Request) -> Response:
            try:
                return await handle(request)
            except (HearthError, RequestValidationError, ValidationError) as error:
                status, message = describe_error(error)
                return Screen(request).render("error", status, message=message)

        return handle_or_explain
