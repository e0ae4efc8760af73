"""What the probes call in a child of the traced process. Its text is put into each probed file."""

import builtins
import os


def install(log: str) -> None:
    """Hits go to a fixed path, since a child may get no environment. A lock on it shows that the child lives."""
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

    probes = {"hit": hit, "line": hit, "tick": int, "left": infect, "right": infect, "result": infect}
    for name, value in {**probes, "process": os.getpid()}.items():
        setattr(builtins, f"__polymut_{name}__", value)
