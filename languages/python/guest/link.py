"""Lines of JSON, to the host or to a fork. `protocol.rs` describes the messages."""

from __future__ import annotations

import os
import socket
from functools import partial
from json import dumps, loads
from typing import Any, Callable

Message = dict[str, Any]


class Link:
    """Its functions are bound early, since a test may leave them patched."""

    def __init__(self, read: Callable[[int], bytes], write: Callable[[bytes], int], close: Callable[[], None]) -> None:
        self.read, self.write, self.close = read, write, close

    def send(self, message: Message) -> None:
        self.send_line(dumps(message).encode() + b"\n")

    def send_line(self, line: bytes) -> None:
        while line:
            line = line[self.write(line) :]

    def receive(self) -> Message | None:
        """None once the other side has gone."""
        line = self.receive_line()
        return loads(line) if line else None

    def receive_line(self) -> bytes:
        """The sides take turns, so no read goes past the end of a line."""
        chunks = [self.read(1 << 16)]
        while chunks[-1] and not chunks[-1].endswith(b"\n"):
            chunks.append(self.read(1 << 16))
        return b"".join(chunks) if chunks[-1] else b""


def over_pipes(incoming: int, outgoing: int) -> Link:
    def close() -> None:
        os.close(incoming)
        os.close(outgoing)

    return Link(partial(os.read, incoming), partial(os.write, outgoing), close)


def take_address() -> str:
    return os.environ.pop("POLYMUT_CHANNEL")


def connect(address: str) -> Link:
    port, token = address.split(":")
    connection = socket.socket()
    connection.settimeout(None)
    connection.connect(("127.0.0.1", int(port)))
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    link = Link(connection.recv, connection.send, connection.close)
    link.send_line(token.encode() + b"\n")
    return link
