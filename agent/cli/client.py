"""Talks to the running daemon."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import httpx

from agent.core.errors import HearthError, UnavailableError
from agent.core.home import Home
from agent.daemon.presence import address, admin_token


class DaemonClient:
    def __init__(self, home: Home) -> None:
        if (url := address(home)) is None:
            raise UnavailableError(f"Hearth is not running on {home.root}. Start it with `hearth serve`.")
        headers = {"Authorization": f"Bearer {admin_token(home)}", "X-Hearth-Progress": "1"}
        # No read timeout: on a slow machine the model can take minutes.
        self._http = httpx.Client(base_url=url, headers=headers, timeout=httpx.Timeout(10, read=None), trust_env=False)

    def call(self, method: str, path: str, body: object = None) -> Any:
        with self._open(method, path, body) as response:
            return json.loads(response.read())

    def chat_chunks(self, messages: list[dict[str, str]]) -> Iterator[dict[str, Any]]:
        body = {"model": "hearth", "messages": messages, "stream": True}
        with self._open("POST", "/v1/chat/completions", body) as response:
            for line in response.iter_lines():
                if line.startswith("data: {"):
                    chunk = json.loads(line.removeprefix("data: "))
                    if "error" in chunk:
                        raise HearthError(chunk["error"]["message"])
                    yield chunk

    @contextmanager
    def _open(self, method: str, path: str, body: object) -> Iterator[httpx.Response]:
        try:
            with self._http.stream(method, path, content=json.dumps(body) if body else None) as response:
                if response.is_error:
                    error = json.loads(response.read())["error"]
                    raise HearthError(error["message"] if isinstance(error, dict) else error)
                yield response
        except httpx.TransportError as error:
            raise UnavailableError(f"Lost the connection to Hearth at {self._http.base_url}: {error}") from error
