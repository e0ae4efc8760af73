"""Detects the state that tests leave behind: in the project's modules, in the environment and in folders."""

from __future__ import annotations

import os
import sys
import threading
from collections import deque
from contextlib import suppress
from contextvars import ContextVar
from functools import partial
from types import CellType, FunctionType, MemberDescriptorType, ModuleType
from typing import Any, Callable

from .import_hook import file_of, is_source_in

DEPTH = 5
MAX_OBJECTS = 50_000
IMMUTABLE_TYPES = (type(None), bool, int, float, complex, str, bytes)
LOCKS = (type(threading.Lock()), type(threading.RLock()))
# The objects of these packages change in every test.
IGNORED_PACKAGES = ("_pytest", "pluggy", "logging", "typing")

# Returns the current value of something that is watched.
Reader = Callable[[], Any]


class StateSnapshot:
    """The global state at one moment. Each watched value is named by the dotted path of attributes to it."""

    def __init__(self, tree: str) -> None:
        self.tree = tree
        self.values: list[tuple[str, Reader, object]] = []
        self.namespaces: list[tuple[str, Reader, dict[str, Any]]] = []
        self.watch("os.environ", environment)
        self.watch("os.getcwd", os.getcwd)
        self.watch("sys.path", lambda: list(sys.path))
        self.watch("os.listdir", partial(entries, [os.getcwd(), os.environ.get("TMPDIR", ".")]))
        modules = [
            (name, module) for name, module in sorted(sys.modules.items()) if is_source_in(file_of(module), tree)
        ]
        unseen: deque[tuple[str, object, int]] = deque((name, module, 0) for name, module in modules)
        seen: dict[int, object] = {}
        while unseen and len(seen) < MAX_OBJECTS:
            path, value, depth = unseen.popleft()
            if id(value) in seen or depth > 0 and issubclass(type(value), ModuleType):
                continue
            seen[id(value)] = value
            # Proxies and lazy objects may raise when they are inspected.
            with suppress(Exception):
                parts = self.watch_object(path, value)
                if depth < DEPTH:
                    unseen.extend((name, part, depth + 1) for name, part in parts if type(part) not in IMMUTABLE_TYPES)

    def changes(self) -> set[str]:
        """Returns the paths of the values that differ from the snapshot."""
        changed = {path for path, read, before in self.values if not is_unchanged(read, before)}
        for path, read, before in self.namespaces:
            if not is_unchanged(read, before):
                now = dict(read())
                names = (name for name in {*now, *before} if not is_special(name))
                changed.update(
                    f"{path}.{name}" for name in names if not is_unchanged(partial(now.get, name), before.get(name))
                )
        return changed

    def watch(self, path: str, read: Reader) -> None:
        self.values.append((path, read, read()))

    def watch_object(self, path: str, value: Any) -> list[tuple[str, object]]:
        """Starts watching one object, and returns the objects that it holds, each with its path."""
        kind = type(value)
        if kind is FunctionType:
            if not is_source_in(value.__code__.co_filename, self.tree):
                return []
            held = [*(value.__defaults__ or ()), *(value.__kwdefaults__ or {}).values(), *(value.__closure__ or ())]
            return [(path, part) for part in held] + self.watch_namespace(path, partial(vars, value))
        if issubclass(kind, type):
            is_project_class = is_source_in(file_of(sys.modules.get(value.__module__)), self.tree)
            return self.watch_namespace(path, partial(vars, value)) if is_project_class else []
        if kind in LOCKS:
            self.watch(path, partial(repr, value))
        elif issubclass(kind, getattr(sys.modules.get("sqlite3"), "Connection", ())):
            self.watch(path, lambda: value.total_changes)
        elif kind is ContextVar:
            self.watch(path, partial(value.get, None))
            return [(path, value.get(None))]
        elif kind is CellType:
            self.watch(path, lambda: value.cell_contents)
            return [(path, value.cell_contents)]
        elif issubclass(kind, dict):
            self.watch(path, lambda: list(dict.items(value)))
            return [(path, part) for part in dict.values(value)]
        elif issubclass(kind, (list, set, deque, bytearray)):
            self.watch(path, partial(list, value))
            return [(path, part) for part in value]
        elif issubclass(kind, tuple):
            return [(path, part) for part in value]
        elif kind.__module__.partition(".")[0] not in IGNORED_PACKAGES:
            return self.watch_namespace(path, attributes_of(value))
        return []

    def watch_namespace(self, path: str, read: Reader) -> list[tuple[str, object]]:
        """Starts watching a mapping of attributes, and returns their values, each with its path."""
        before = dict(read())
        self.namespaces.append((path, read, before))
        return [(f"{path}.{name}", part) for name, part in before.items() if not is_special(name)]


def attributes_of(value: object) -> Reader:
    """Returns a reader for an object's slots or `__dict__` that runs none of the object's own code."""
    slots = {
        name: slot
        for kind in type(value).__mro__
        if "__slots__" in vars(kind)
        for name, slot in vars(kind).items()
        if type(slot) is MemberDescriptorType
    }

    def read_slots() -> dict[str, object]:
        filled = {}
        for name, slot in slots.items():
            with suppress(AttributeError):
                filled[name] = slot.__get__(value)
        return filled

    if type(value) is threading.local:
        return partial(vars, value)
    return read_slots if slots else partial(object.__getattribute__, value, "__dict__")


def is_unchanged(read: Reader, before: object) -> bool:
    try:
        now = read()
        return now is before or bool(now == before)
    except Exception:
        return False


def is_special(name: object) -> bool:
    return not isinstance(name, str) or name.startswith("__") and name.endswith("__")


def environment() -> dict[str, str]:
    variables = dict(os.environ)
    variables.pop("PYTEST_CURRENT_TEST", None)
    return variables


def entries(folders: list[str]) -> set[str]:
    """Returns the names in these folders, without hidden files and the test runner's temporary folders."""
    return {name for folder in folders for name in os.listdir(folder) if not name.startswith((".", "pytest-of-"))}
