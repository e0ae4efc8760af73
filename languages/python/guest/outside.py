"""Notices the uses of a source file that pass by the import system: child processes, and reads of its text."""

from __future__ import annotations

import ast
import os
import sys
from multiprocessing.process import BaseProcess
from pathlib import Path
from types import FrameType
from typing import Any

from . import child
from .forks import HAS_FORK
from .loading import real_path
from .places import after_docstring

SPAWNS = {"subprocess.Popen", "os.system", "os.fork", "os.forkpty", "os.posix_spawn", "os.spawn", "os.exec"}
CHILD_TEXT = Path(child.__file__).read_text(encoding="utf-8")


class Outside:
    """`uses` has, by path, the probe that says that all of a file may have been run."""

    def __init__(self, hits: set[int], uses: dict[str, int], trees: dict[str, ast.Module] | None, log: str) -> None:
        """Without `trees` children are not traced, and each counts as a use of every file."""
        self.hits, self.uses, self.trees = hits, uses, trees
        self.names = {os.path.basename(path) for path in uses}
        self.log_path = log
        Path(log).unlink(missing_ok=True)
        self.log = os.open(log, os.O_RDONLY | os.O_CREAT, 0o600)
        self.is_on_disk = False
        self.child_hits: set[int] = set()
        self.has_lingering_child = False

    def install(self) -> None:
        sys.addaudithook(self.audit)
        if HAS_FORK:
            os.register_at_fork(after_in_child=lambda: child.install(self.log_path))
        start = BaseProcess.start

        # No audit event tells of the `spawn` method.
        def start_process(process: BaseProcess) -> None:
            self.before_spawn()
            start(process)

        BaseProcess.start = start_process  # type: ignore[method-assign, assignment]

    def audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in SPAWNS:
            self.before_spawn()
        elif event == "open" and isinstance(arguments[0], (str, bytes, os.PathLike)):
            path = os.fsdecode(arguments[0])
            if os.path.basename(path) in self.names and real_path(path) in self.uses and matters(sys._getframe(1)):
                self.hits.add(self.uses[real_path(path)])

    def before_spawn(self) -> None:
        if self.trees is None:
            self.hits.update(self.uses.values())
        elif not self.is_on_disk:
            self.is_on_disk = True
            for path, tree in self.trees.items():
                Path(path).write_bytes(standalone(Path(path).read_bytes(), tree, self.log_path))

    def take_child_hits(self) -> set[int]:
        if not self.is_on_disk:
            return set()
        self.has_lingering_child |= not HAS_FORK or is_locked(self.log)
        hits = set(map(int, b"".join(iter(lambda: os.read(self.log, 1 << 20), b"")).split()))
        self.child_hits |= hits
        return hits


def is_locked(descriptor: int) -> bool:
    import fcntl

    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    fcntl.flock(descriptor, fcntl.LOCK_UN)
    return False


def standalone(original: bytes, tree: ast.Module, log: str) -> bytes:
    """The text of a probed file that needs nothing but itself."""
    first = after_docstring(tree)
    while first < len(tree.body) and getattr(tree.body[first], "module", None) == "__future__":
        first += 1
    installation = f"{CHILD_TEXT}\ninstall({log!r})"
    prelude = ast.parse(f"exec({installation!r}, {{}})").body
    text = ast.unparse(ast.Module([*tree.body[:first], *prelude, *tree.body[first:]], [])).encode()
    return original.splitlines(keepends=True)[0] + text if original.startswith(b"#!") else text


def matters(frame: FrameType | None) -> bool:
    """Tracebacks, warnings and doctests read source lines only to show them, which `getsource` may not."""
    if frame is not None and frame.f_globals.get("__name__") == "importlib._bootstrap_external":
        return False
    modules, functions = set(), set()
    while frame is not None:
        modules.add(frame.f_globals.get("__name__"))
        functions.add(frame.f_code.co_name)
        frame = frame.f_back
    if "before_spawn" in functions or "_find_lineno" in functions:
        return False
    return "linecache" not in modules or "getsourcelines" in functions
