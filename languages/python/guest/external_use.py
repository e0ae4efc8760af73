"""Detects the uses of a source file that bypass the import hook: child processes, and reads of its text."""

from __future__ import annotations

import ast
import os
import sys
from multiprocessing.process import BaseProcess
from pathlib import Path
from types import FrameType
from typing import Any

from . import child_recorder
from .forks import HAS_FORK
from .import_hook import real_path
from .syntax_tree import after_docstring

SPAWN_EVENTS = {"subprocess.Popen", "os.system", "os.fork", "os.forkpty", "os.posix_spawn", "os.spawn", "os.exec"}
CHILD_RECORDER_TEXT = Path(child_recorder.__file__).read_text(encoding="utf-8")


class ExternalUseTracker:
    """Watches the traced process for new children and for reads of the instrumented files."""

    def __init__(
        self, hits: set[int], use_probes: dict[str, int], trees: dict[str, ast.Module] | None, log: str
    ) -> None:
        """`use_probes` maps each path to the probe for a use of the whole file, and `trees` to its instrumented code.

        If `trees` is None, children are not traced, and each counts as a use of every file.
        """
        self.hits, self.use_probes, self.trees = hits, use_probes, trees
        self.names = {os.path.basename(path) for path in use_probes}
        self.log_path = log
        Path(log).unlink(missing_ok=True)
        self.log = os.open(log, os.O_RDONLY | os.O_CREAT, 0o600)
        self.is_on_disk = False
        self.child_hits: set[int] = set()
        self.has_lingering_child = False

    def install(self) -> None:
        """Starts watching."""
        sys.addaudithook(self.audit)
        if HAS_FORK:
            os.register_at_fork(after_in_child=lambda: child_recorder.install(self.log_path))
        start = BaseProcess.start

        # The `spawn` start method of `multiprocessing` raises no audit event.
        def start_process(process: BaseProcess) -> None:
            self.before_spawn()
            start(process)

        BaseProcess.start = start_process  # type: ignore[method-assign, assignment]

    def audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in SPAWN_EVENTS:
            self.before_spawn()
        elif event == "open" and isinstance(arguments[0], (str, bytes, os.PathLike)):
            path = os.fsdecode(arguments[0])
            if (
                os.path.basename(path) in self.names
                and real_path(path) in self.use_probes
                and is_significant_read(sys._getframe(1))
            ):
                self.hits.add(self.use_probes[real_path(path)])

    def before_spawn(self) -> None:
        """Writes the instrumented files to disk, where the new child will find them."""
        if self.trees is None:
            self.hits.update(self.use_probes.values())
        elif not self.is_on_disk:
            self.is_on_disk = True
            for path, tree in self.trees.items():
                Path(path).write_bytes(standalone_text(Path(path).read_bytes(), tree, self.log_path))

    def take_child_hits(self) -> set[int]:
        """Returns the probes that children have hit since the last call."""
        if not self.is_on_disk:
            return set()
        self.has_lingering_child |= not HAS_FORK or is_locked(self.log)
        hits = set(map(int, b"".join(iter(lambda: os.read(self.log, 1 << 20), b"")).split()))
        self.child_hits |= hits
        return hits


def is_locked(descriptor: int) -> bool:
    """Returns whether any child still holds its lock on the log."""
    import fcntl

    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    fcntl.flock(descriptor, fcntl.LOCK_UN)
    return False


def standalone_text(original: bytes, tree: ast.Module, log: str) -> bytes:
    """Returns the text of an instrumented file that defines its own probe functions."""
    first = after_docstring(tree)
    while first < len(tree.body) and getattr(tree.body[first], "module", None) == "__future__":
        first += 1
    installation = f"{CHILD_RECORDER_TEXT}\ninstall({log!r})"
    prelude = ast.parse(f"exec({installation!r}, {{}})").body
    text = ast.unparse(ast.Module([*tree.body[:first], *prelude, *tree.body[first:]], [])).encode()
    return original.splitlines(keepends=True)[0] + text if original.startswith(b"#!") else text


def is_significant_read(frame: FrameType | None) -> bool:
    """Returns whether a read of a source file, made from this frame, can affect a test's result.

    Imports do not count. Nor do tracebacks, warnings and doctests, which read lines only to show them.
    `inspect.getsource` does count.
    """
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
