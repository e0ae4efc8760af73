"""Exchanges lines of JSON with the host or with a fork. Each runner's `protocol.rs` describes the messages."""

from __future__ import annotations

import os
import socket
from functools import partial
from json import dumps, loads
from typing import Any, Callable

Message = dict[str, Any]


class Channel:
    """A two-way connection. Its I/O functions are bound when it is made, since a test may leave them patched."""

    def __init__(
        self, incoming: int, read: Callable[[int], bytes], write: Callable[[bytes], int], close: Callable[[], None]
    ) -> None:
        self.incoming, self.read, self.write, self.close = incoming, read, write, close

    def send(self, message: Message) -> None:
        self.send_line(dumps(message).encode() + b"\n")

    def send_line(self, line: bytes) -> None:
        while line:
            line = line[self.write(line) :]

    def receive(self) -> Message | None:
        """Returns the next message, or None once the other side has closed the connection."""
        line = self.receive_line()
        return loads(line) if line else None

    def receive_line(self) -> bytes:
        """Returns the next line, or no bytes at the end. The sides take turns, so no read goes past a line's end."""
        chunks = [self.read(1 << 16)]
        while chunks[-1] and not chunks[-1].endswith(b"\n"):
            chunks.append(self.read(1 << 16))
        return b"".join(chunks) if chunks[-1] else b""


def over_pipes(incoming: int, outgoing: int) -> Channel:
    """Returns a channel that reads from one file descriptor and writes to another."""

    def close() -> None:
        os.close(incoming)
        os.close(outgoing)

    return Channel(incoming, partial(os.read, incoming), partial(os.write, outgoing), close)


def take_address() -> str:
    """Returns the host's address, and removes it from the environment so that the tests do not inherit it."""
    return os.environ.pop("POLYMUT_CHANNEL")


def connect(address: str) -> Channel:
    """Opens a channel to the host, whose address has the form `PORT:TOKEN`."""
    port, token = address.split(":")
    connection = socket.socket()
    connection.settimeout(None)
    connection.connect(("127.0.0.1", int(port)))
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    channel = Channel(connection.fileno(), connection.recv, connection.send, connection.close)
    channel.send_line(token.encode() + b"\n")
    return channel
