"""Detects the uses of a source file that bypass the import hook: children, and reading or compiling its text."""

from __future__ import annotations

import ast
import linecache
import os
import sys
from multiprocessing.process import BaseProcess
from pathlib import Path
from traceback import walk_stack
from types import CodeType, FrameType, ModuleType
from typing import Any

from . import child_recorder, database_server
from .forks import HAS_FORK
from .import_hook import real_path
from .instrumented_file import InstrumentedFile
from .syntax_tree import first_statement

SPAWN_EVENTS = {"subprocess.Popen", "os.system", "os.fork", "os.forkpty", "os.posix_spawn", "os.spawn", "os.exec"}
# The events whose last argument can be a code object that is run, or given to a function.
CODE_EVENTS = {"exec", "function.__new__", "object.__setattr__"}
# Hypothesis reads the sources to describe a function, and to add their constants to the values that it draws.
HYPOTHESIS_READERS = {f"hypothesis.internal.{name}" for name in ("constants_ast", "lambda_sources", "reflection")}
# Besides this module's own reader, those with which doctest and FastAPI look up a line number for their messages,
# and with which pydantic looks up the docstrings of fields. No mutant changes a docstring.
HARMLESS_READERS = {"before_spawn", "_find_lineno", "_extract_endpoint_context", "extract_docstrings_from_cls"}
CHILD_RECORDER_TEXT = Path(child_recorder.__file__).read_text(encoding="utf-8")


class ExternalUseTracker:
    """Watches the traced process for new children, and for instrumented files that are read or compiled again."""

    def __init__(
        self,
        hits: set[int],
        use_probes: dict[str, int],
        files: dict[str, InstrumentedFile],
        traces_children: bool,
        log: str,
    ) -> None:
        """`use_probes` maps each path to the probe for a use of the whole file.

        A child that is not traced counts as a use of every file.
        """
        self.hits, self.use_probes, self.files, self.traces_children = hits, use_probes, files, traces_children
        self.names = {os.path.basename(path) for path in use_probes}
        # The paths of the files whose code may have run without its probes.
        self.unprobed: set[str] = set()
        # The paths of the files that have been read, by their text.
        self.read_texts: dict[bytes, str] = {}
        self.is_read_by_hypothesis = False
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
        get_lines = linecache.getlines

        # `inspect` opens no file whose lines it finds in this cache.
        def get_watched_lines(filename: str, module_globals: Any = None) -> list[str]:
            if sys._getframe(1).f_globals.get("__name__") == "inspect":
                self.after_read(filename, sys._getframe(), is_cached=True)
            return get_lines(filename, module_globals)

        linecache.getlines = get_watched_lines

    def audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in SPAWN_EVENTS:
            if all(frame.f_globals is not vars(database_server) for frame, _ in walk_stack(sys._getframe())):
                self.before_spawn()
        elif event == "open":
            self.after_read(arguments[0], sys._getframe(1))
        elif event == "compile" and isinstance(arguments[0], bytes) and arguments[0] in self.read_texts:
            if sys._getframe(1).f_globals.get("__name__") != "ast":
                self.run_without_probes(self.read_texts[arguments[0]])
        elif event in CODE_EVENTS and type(code := arguments[-1]) is CodeType:
            path = self.instrumented_path(code.co_filename)
            if path and not self.files[path].is_instrumented(code):
                self.run_without_probes(path)

    def instrumented_path(self, file: object) -> str | None:
        """Returns the real path of an instrumented file, and None for anything else."""
        if isinstance(file, (str, bytes, os.PathLike)) and os.path.basename(name := os.fsdecode(file)) in self.names:
            return real_path(name) if real_path(name) in self.files else None
        return None

    def after_read(self, file: object, frame: FrameType, is_cached: bool = False) -> None:
        """Records a read of a file's text, made from this frame, if it can affect a test's result.

        Tracebacks, warnings and doctests read lines only to show them.
        """
        if not (path := self.instrumented_path(file)):
            return
        frames = [each for each, _ in walk_stack(frame)]
        if any(each.f_code.co_name in HARMLESS_READERS for each in frames):
            return
        if any(each.f_globals.get("__name__") in HYPOTHESIS_READERS for each in frames):
            self.is_read_by_hypothesis = True
            return
        subjects = [each.f_locals.get("object") for each in frames if each.f_code.co_name == "getsourcelines"]
        if subjects or not is_cached and all(each.f_globals.get("__name__") != "linecache" for each in frames):
            self.hits.add(self.use_probes[path])
            self.read_texts[self.files[path].parsed.text] = path
        # A decorator asks `inspect` for a function's source in order to compile it, perhaps to machine code.
        if not all(isinstance(subject, ModuleType) for subject in subjects):
            self.run_without_probes(path)

    def run_without_probes(self, path: str) -> None:
        """Records that a file's code may run in a form that has no probes."""
        self.unprobed.add(path)
        self.hits.add(self.use_probes[path])

    def before_spawn(self) -> None:
        """Writes the instrumented files to disk, where the new child will find them."""
        if not self.traces_children:
            for path in self.files:
                self.run_without_probes(path)
        elif not self.is_on_disk:
            self.is_on_disk = True
            for path, file in self.files.items():
                Path(path).write_bytes(standalone_text(file.parsed.text, file.tree, self.log_path))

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
    first = first_statement(tree)
    installation = f"{CHILD_RECORDER_TEXT}\ninstall({log!r})"
    prelude = ast.parse(f"exec({installation!r}, {{}})").body
    text = ast.unparse(ast.Module([*tree.body[:first], *prelude, *tree.body[first:]], [])).encode()
    return original.splitlines(keepends=True)[0] + text if original.startswith(b"#!") else text
