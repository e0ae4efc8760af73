"""Records probe hits in a child of the traced process. The text of this file is embedded in each instrumented file."""

import builtins
import os


def install(log: str) -> None:
    """Defines the probe functions in this process, unless it has them already.

    Hits are appended to `log`, a fixed path, since a child may get no environment.
    A shared lock on that file tells the traced process that the child is still alive.
    """
    if getattr(builtins, "__polymut_process__", None) == os.getpid():
        return
    seen: set[int] = set()
    if hasattr(os, "fork"):
        import fcntl

        fcntl.flock(os.open(log, os.O_RDONLY), fcntl.LOCK_SH)

    def hit(number: int) -> None:
        if number not in seen:
            seen.add(number)
            descriptor = os.open(log, os.O_WRONLY | os.O_APPEND)
            os.write(descriptor, b"%d\n" % number)
            os.close(descriptor)

    def infect(number: int, value: object) -> object:
        hit(number)
        return value

    probes = {"hit": hit, "line": hit, "left": infect, "right": infect, "result": infect}
    for name, value in {**probes, "process": os.getpid()}.items():
        setattr(builtins, f"__polymut_{name}__", value)
