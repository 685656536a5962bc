"""From a token or a session cookie to a caller, and how often that caller may ask."""

import hmac
import math
import time
from collections import defaultdict, deque

from agent.core.caller import OWNER, Caller
from agent.daemon.parts import Hearth
from agent.daemon.presence import admin_token
from agent.store.tokens import digest

SESSION_COOKIE = "hearth_session"
SESSION_SECONDS = 30 * 86400


class Credentials:
    def __init__(self, hearth: Hearth) -> None:
        self._hearth, self._admin_digest = hearth, digest(admin_token(hearth.home))
        self._requests: defaultdict[str, deque[float]] = defaultdict(deque)

    def holder_of_token(self, token: str) -> Caller | None:
        return OWNER if hmac.compare_digest(digest(token), self._admin_digest) else self._hearth.tokens.holder(token)

    def new_session(self) -> str:
        """Signed with the admin token, so it outlives a restart and dies with the token."""
        return self._signed(str(int(self._hearth.clock.now().timestamp()) + SESSION_SECONDS))

    def holder_of_session(self, cookie: str) -> Caller | None:
        expiry = cookie.partition(".")[0]
        is_ours = hmac.compare_digest(cookie.encode(), self._signed(expiry).encode())
        return OWNER if is_ours and int(expiry) > self._hearth.clock.now().timestamp() else None

    def seconds_to_wait(self, caller: Caller) -> int:
        """Counts a request. Zero if it is within the caller's rate."""
        if caller == OWNER:
            return 0
        now, recent = time.monotonic(), self._requests[caller.token_name]
        while recent and recent[0] <= now - 60:
            recent.popleft()
        if len(recent) >= self._hearth.config.server.requests_per_minute:
            return math.ceil(recent[0] + 60 - now)
        recent.append(now)
        return 0

    def _signed(self, expiry: str) -> str:
        return f"{expiry}.{hmac.new(self._admin_digest.encode(), expiry.encode(), 'sha256').hexdigest()}"
