"""Forks in which tests run, each in a process group of its own."""

from __future__ import annotations

import os
import signal
import sys
from contextlib import suppress
from select import select
from time import monotonic

from .link import over_pipes

# Without it, the host starts a new process wherever this would have forked.
HAS_FORK = hasattr(os, "fork")
# How long a dead fork goes unnoticed while a child of its own keeps its pipe open.
GLANCE_SECONDS = 0.1


class Fork:
    """After the constructor there are two processes, each with its end of the link."""

    def __init__(self) -> None:
        requests, answers = os.pipe(), os.pipe()
        self.pid = os.fork()
        self.is_here = self.pid == 0
        self.status: int | None = None
        inner, outer = over_pipes(requests[0], answers[1]), over_pipes(answers[0], requests[1])
        self.answers = answers[0]
        self.link, other = (inner, outer) if self.is_here else (outer, inner)
        other.close()
        if self.is_here:
            os.setpgid(0, 0)

    def answer(self, seconds: float) -> bytes | None:
        """Its next line. Empty if it has died, and None if the time is up."""
        deadline = monotonic() + seconds
        while not self.is_ready(max(0, min(GLANCE_SECONDS, deadline - monotonic()))):
            pid, status = os.waitpid(self.pid, os.WNOHANG)
            if pid:
                self.status = status
                return self.link.receive_line() if self.is_ready(0) else b""
            if monotonic() >= deadline:
                return None
        return self.link.receive_line()

    def is_ready(self, seconds: float) -> bool:
        return bool(select([self.answers], [], [], seconds)[0])

    def end(self) -> int:
        """Ends it and all that it started. Gives its exit code, or the negated signal."""
        with suppress(OSError):
            os.killpg(self.pid, signal.SIGKILL)
        if self.status is None:
            os.kill(self.pid, signal.SIGKILL)
            self.status = os.waitpid(self.pid, 0)[1]
        self.link.close()
        return os.waitstatus_to_exitcode(self.status)


def has_threads() -> bool:
    """Whether a fork would lose a thread. Libraries that can bear a fork stop theirs at the first one."""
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
