"""Resumable, verified downloads from Hugging Face, or from the mirror in HF_ENDPOINT."""

import hashlib
import os
import re
import shutil
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import httpx

from agent.core.errors import UnavailableError

_REFUSALS = (401, 403, 404, 410, 451)
_FRUITLESS_TRIES = 3
_CHECKSUM = re.compile(r"[0-9a-f]{64}|[0-9a-f]{40}")

OnBytes = Callable[[int, int], None]
"""Hears the bytes done and the total. It may raise to stop the download."""


class RefusedError(UnavailableError):
    """The hub answered, and said no. Trying again won't help."""


@dataclass(frozen=True)
class _Remote:
    url: str
    size: int
    checksum: str
    """SHA-256 for a large file, and git's blob SHA-1 for a small one."""


def download(repository: str, revision: str, destination: Path, on_bytes: OnBytes) -> None:
    """Fetch the repository's file of `destination`'s name, which appears only once it is verified."""
    if destination.exists():
        return
    endpoint = (os.environ.get("HF_ENDPOINT") or "https://huggingface.co").rstrip("/")
    url = f"{endpoint}/{repository}/resolve/{revision}/{destination.name}"
    headers = {"Accept-Encoding": "identity"}
    if token := os.environ.get("HF_TOKEN"):
        headers["Authorization"] = f"Bearer {token}"
    try:
        with httpx.Client(headers=headers, timeout=httpx.Timeout(300, connect=15), follow_redirects=True) as client:
            remote = _describe(client, url)
            # Named for its checksum, so that a file which changed on the hub is never spliced onto the old one.
            partial = destination.with_name(f"{destination.name}.{remote.checksum[:12]}.part")
            _fill(client, remote, partial, on_bytes)
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        cause = str(error) or type(error).__name__
        raise UnavailableError(f"Can't download {url}: {cause}. The next try resumes where this one ended.") from error
    if _checksum(partial, remote) != remote.checksum:
        partial.unlink()
        raise UnavailableError(f"The download of {url} does not match its checksum, and was discarded. Try again.")
    partial.replace(destination)


def _describe(client: httpx.Client, url: str) -> _Remote:
    response = client.head(url)
    _check_status(response, url)
    # For a large file the hub redirects to a CDN, and only the redirect carries the file's own checksum.
    linked = next((hop.headers for hop in response.history if "x-linked-etag" in hop.headers), response.headers)
    checksum = _CHECKSUM.search(linked.get("x-linked-etag") or linked.get("etag", ""))
    size = linked.get("x-linked-size") or response.headers.get("content-length", "")
    if not checksum or not size.isdecimal():
        raise UnavailableError(f"{url} came with no checksum or size, so it can't be verified. Is that a model hub?")
    return _Remote(url, int(size), checksum[0])


def _check_status(response: httpx.Response, url: str) -> None:
    if not response.is_success:
        kind = RefusedError if response.status_code in _REFUSALS else UnavailableError
        raise kind(f"The hub answered {response.status_code} {response.reason_phrase} for {url}.")


def _fill(client: httpx.Client, remote: _Remote, partial: Path, on_bytes: OnBytes) -> None:
    partial.touch()
    check_space(partial.parent, remote.size - partial.stat().st_size)
    fruitless = furthest = 0
    while partial.stat().st_size < remote.size:
        try:
            _append(client, remote, partial, on_bytes)
        except httpx.TransportError:
            size = partial.stat().st_size
            fruitless, furthest = (0, size) if size > furthest else (fruitless + 1, furthest)
            if fruitless == _FRUITLESS_TRIES:
                raise
            time.sleep(fruitless)


def _append(client: httpx.Client, remote: _Remote, partial: Path, on_bytes: OnBytes) -> None:
    have = partial.stat().st_size
    with client.stream("GET", remote.url, headers={"Range": f"bytes={have}-"} if have else {}) as response:
        _check_status(response, remote.url)
        resumed = response.status_code == httpx.codes.PARTIAL_CONTENT
        with partial.open("ab" if resumed else "wb") as file:
            for chunk in response.iter_bytes():
                file.write(chunk)
                on_bytes(file.tell(), remote.size)
                if file.tell() > remote.size:
                    break
            file.flush()
            os.fsync(file.fileno())
    if partial.stat().st_size < remote.size:
        raise httpx.ReadError("the file ended early")


def _checksum(path: Path, remote: _Remote) -> str:
    digest = hashlib.sha256() if len(remote.checksum) == 64 else hashlib.sha1(b"blob %d\0" % remote.size)
    with path.open("rb") as file:
        return hashlib.file_digest(file, lambda: digest).hexdigest()


def check_space(folder: Path, needed: int) -> None:
    if (free := shutil.disk_usage(folder).free) < needed:
        raise UnavailableError(
            f"{folder} has {free / 1e9:.1f} GB free, and the model needs {needed / 1e9:.1f} GB. "
            "Make room, or point HEARTH_MODELS at another disk."
        )
