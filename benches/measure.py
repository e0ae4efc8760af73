"""What one command costs, with every process that it starts. Linux only."""

from __future__ import annotations

import contextlib
import ctypes
import os
import resource
import select
import signal
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

PR_SET_CHILD_SUBREAPER = 36
SECONDS_BETWEEN_LOOKS = 0.2
# An endless mutant must not take the machine's memory, whichever tool runs it.
MOST_BYTES = 8 << 30


@dataclass(frozen=True)
class Cost:
    wall: float
    cpu: float
    peak_bytes: int
    # These two leave out the processes that it started.
    own_cpu: float
    own_peak_bytes: int
    # None if it was stopped at the limit.
    exit_code: int | None


def measure(
    command: Sequence[str | Path], folder: Path, log: Path, limit: float, variables: Mapping[str, str] | None = None
) -> Cost:
    # Orphans then become our children, so their time counts too.
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    cpu_before, began = _cpu_of_children(), time.monotonic()
    with log.open("wb") as output:
        process = subprocess.Popen(
            command,
            cwd=folder,
            env={**os.environ, **(variables or {})},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (MOST_BYTES, MOST_BYTES)),
        )
    peak = own_peak = 0
    with _ending(process) as has_ended:
        while not (ended := has_ended(SECONDS_BETWEEN_LOOKS)) and time.monotonic() - began < limit:
            peak = max(peak, sum(_bytes(pid, "smaps_rollup", "Pss:") for pid in _descendants(os.getpid())))
            own_peak = max(own_peak, _bytes(process.pid, "status", "VmHWM:"))
        wall, own_cpu = time.monotonic() - began, _own_cpu(process.pid)
    return Cost(wall, _cpu_of_children() - cpu_before, peak, own_cpu, own_peak, process.returncode if ended else None)


@contextlib.contextmanager
def _ending(process: subprocess.Popen[bytes]) -> Iterator[Callable[[float], bool]]:
    """Gives a wait that leaves the process unreaped, and afterwards ends whatever is left of its tree."""
    handle = os.pidfd_open(process.pid)
    try:
        yield lambda seconds: bool(select.select([handle], [], [], seconds)[0])
    finally:
        os.close(handle)
        while left := list(_descendants(os.getpid())):
            for pid in left:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            process.wait()
            with contextlib.suppress(ChildProcessError):
                os.wait()


def _descendants(pid: int) -> Iterator[int]:
    children: list[str] = []
    with contextlib.suppress(OSError):
        for listing in Path(f"/proc/{pid}/task").glob("*/children"):
            children += listing.read_text().split()
    for child in map(int, children):
        yield child
        yield from _descendants(child)


def _bytes(pid: int, file: str, label: str) -> int:
    try:
        lines = Path(f"/proc/{pid}/{file}").read_text().splitlines()
    except OSError:
        return 0
    return sum(int(line.split()[1]) << 10 for line in lines if line.startswith(label))


def _own_cpu(pid: int) -> float:
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def _cpu_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
