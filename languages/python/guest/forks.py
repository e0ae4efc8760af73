"""Creates and ends the forks in which tests run. Each has a process group of its own."""

from __future__ import annotations

import math
import os
import signal
import sys
from contextlib import suppress
from select import select
from time import monotonic

from .channel import Channel, over_pipes

# Without `os.fork`, the host starts a new process in place of each fork.
HAS_FORK = hasattr(os, "fork")
# How often to check whether a fork has died, since a child of that fork may keep its pipe open.
POLL_SECONDS = 0.1


class Fork:
    """A forked process. The constructor returns in both processes, and each gets its own end of the channel."""

    def __init__(self) -> None:
        requests, replies = os.pipe(), os.pipe()
        self.pid = os.fork()
        self.is_child = self.pid == 0
        self.status: int | None = None
        inner, outer = over_pipes(requests[0], replies[1]), over_pipes(replies[0], requests[1])
        self.channel, other = (inner, outer) if self.is_child else (outer, inner)
        other.close()
        if self.is_child:
            os.setpgid(0, 0)

    def read_reply(self, host: Channel, seconds: float = math.inf) -> bytes | None:
        """Returns the fork's next line. It is empty if the fork has died, and None if the host speaks or time is up."""
        deadline, sources = monotonic() + seconds, [self.channel.incoming, host.incoming]
        while self.channel.incoming not in (ready := select(sources, [], [], POLL_SECONDS)[0]):
            pid, status = os.waitpid(self.pid, os.WNOHANG)
            if pid:
                self.status = status
                return self.channel.receive_line() if select(sources[:1], [], [], 0)[0] else b""
            if ready or monotonic() >= deadline:
                return None
        return self.channel.receive_line()

    def end(self) -> int:
        """Kills the fork and all that it has started. Returns its exit code, or the negated signal number."""
        with suppress(OSError):
            os.killpg(self.pid, signal.SIGKILL)
        if self.status is None:
            os.kill(self.pid, signal.SIGKILL)
            self.status = os.waitpid(self.pid, 0)[1]
        self.channel.close()
        return os.waitstatus_to_exitcode(self.status)


def has_threads() -> bool:
    """Returns whether a fork would lose a thread. It forks once first, so that fork-safe libraries stop theirs."""
    if len(sys._current_frames()) > 1:
        return True
    if native_threads() <= 1:
        return False
    pid = os.fork()
    if pid == 0:
        os._exit(0)
    os.waitpid(pid, 0)
    return native_threads() > 1


def native_threads() -> int:
    return len(os.listdir("/proc/self/task")) if os.path.isdir("/proc/self/task") else 1
