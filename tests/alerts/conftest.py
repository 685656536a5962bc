import email
import email.policy
import socket

import pytest
from aiosmtpd.controller import Controller


class Mailbox:
    """A real SMTP server on loopback."""

    def __init__(self):
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.url = f"mailto://127.0.0.1:{self.port}?from=hearth@example.com&to=owner@example.com&format=text"
        self.messages, self.refuses = [], lambda text: False
        self._server = Controller(self, hostname="127.0.0.1", port=self.port, ready_timeout=60)

    async def handle_DATA(self, server, session, envelope):  # noqa: N802
        message = email.message_from_bytes(envelope.content, policy=email.policy.default)
        if self.refuses(message.get_body(["plain"]).get_content()):
            return "451 Not now"
        self.messages.append(message)
        return "250 OK"

    @property
    def texts(self):
        return [message.get_body(["plain"]).get_content().strip() for message in self.messages]


@pytest.fixture
def mailbox():
    mailbox = Mailbox()
    mailbox._server.start()
    yield mailbox
    mailbox._server.stop()
