"""Lines of JSON, to the host or to a fork. `protocol.rs` describes the messages."""

from __future__ import annotations

import os
import socket
from json import dumps, loads

# Bound now, since a test may leave them patched.
from os import read, write
from select import select
from typing import Any

Message = dict[str, Any]


class Link:
    def __init__(self, incoming: int, outgoing: int) -> None:
        self.incoming = incoming
        self.outgoing = outgoing

    def send(self, message: Message) -> None:
        self.send_line(dumps(message).encode() + b"\n")

    def send_line(self, line: bytes) -> None:
        while line:
            line = line[write(self.outgoing, line) :]

    def receive(self) -> Message | None:
        """None once the other side has gone."""
        line = self.receive_line()
        return loads(line) if line else None

    def receive_line(self) -> bytes:
        """The sides take turns, so no read goes past the end of a line."""
        chunks = [read(self.incoming, 1 << 16)]
        while chunks[-1] and not chunks[-1].endswith(b"\n"):
            chunks.append(read(self.incoming, 1 << 16))
        return b"".join(chunks) if chunks[-1] else b""

    def is_ready(self, seconds: float) -> bool:
        return bool(select([self.incoming], [], [], seconds)[0])

    def close(self) -> None:
        for descriptor in {self.incoming, self.outgoing}:
            os.close(descriptor)


def take_address() -> str:
    return os.environ.pop("POLYMUT_CHANNEL")


def connect(address: str) -> Link:
    port, token = address.split(":")
    with socket.socket() as connection:
        connection.connect(("127.0.0.1", int(port)))
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        descriptor = connection.detach()
    link = Link(descriptor, descriptor)
    link.send_line(token.encode() + b"\n")
    return link
