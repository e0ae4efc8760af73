"""Notices what tests leave behind for later tests: in the project's modules, the environment and folders."""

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

from .loading import file_of, is_own

DEPTH = 5
MOST_OBJECTS = 50_000
ATOMS = (type(None), bool, int, float, complex, str, bytes)
LOCKS = (type(threading.Lock()), type(threading.RLock()))
# Their objects change in every test.
RESTLESS = ("_pytest", "pluggy", "logging", "typing")

# Reads what an object holds now.
Reader = Callable[[], Any]


class State:
    """A path names what is watched, by the attributes that lead to it."""

    def __init__(self, tree: str) -> None:
        self.tree = tree
        self.values: list[tuple[str, Reader, object]] = []
        self.namespaces: list[tuple[str, Reader, dict[str, Any]]] = []
        self.watch("os.environ", environment)
        self.watch("os.getcwd", os.getcwd)
        self.watch("sys.path", lambda: list(sys.path))
        self.watch("os.listdir", partial(entries, [os.getcwd(), os.environ.get("TMPDIR", ".")]))
        modules = [(name, module) for name, module in sorted(sys.modules.items()) if is_own(file_of(module), tree)]
        unseen: deque[tuple[str, object, int]] = deque((name, module, 0) for name, module in modules)
        seen: dict[int, object] = {}
        while unseen and len(seen) < MOST_OBJECTS:
            path, value, depth = unseen.popleft()
            if id(value) in seen or depth > 0 and issubclass(type(value), ModuleType):
                continue
            seen[id(value)] = value
            # Proxies and lazy objects may refuse to be looked at.
            with suppress(Exception):
                parts = self.watch_object(path, value)
                if depth < DEPTH:
                    unseen.extend((name, part, depth + 1) for name, part in parts if type(part) not in ATOMS)

    def changes(self) -> set[str]:
        changed = {path for path, read, before in self.values if not holds(read, before)}
        for path, read, before in self.namespaces:
            if not holds(read, before):
                now = dict(read())
                names = (name for name in {*now, *before} if not is_special(name))
                changed.update(
                    f"{path}.{name}" for name in names if not holds(partial(now.get, name), before.get(name))
                )
        return changed

    def watch(self, path: str, read: Reader) -> None:
        self.values.append((path, read, read()))

    def watch_object(self, path: str, value: Any) -> list[tuple[str, object]]:
        """Watches one object, and gives those that it holds."""
        kind = type(value)
        if kind is FunctionType:
            if not is_own(value.__code__.co_filename, self.tree):
                return []
            held = [*(value.__defaults__ or ()), *(value.__kwdefaults__ or {}).values(), *(value.__closure__ or ())]
            return [(path, part) for part in held] + self.watch_namespace(path, partial(vars, value))
        if issubclass(kind, type):
            is_users = is_own(file_of(sys.modules.get(value.__module__)), self.tree)
            return self.watch_namespace(path, partial(vars, value)) if is_users else []
        if kind in LOCKS:
            self.watch(path, partial(repr, value))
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
        elif kind.__module__.partition(".")[0] not in RESTLESS:
            return self.watch_namespace(path, attributes_of(value))
        return []

    def watch_namespace(self, path: str, read: Reader) -> list[tuple[str, object]]:
        before = dict(read())
        self.namespaces.append((path, read, before))
        return [(f"{path}.{name}", part) for name, part in before.items() if not is_special(name)]


def attributes_of(value: object) -> Reader:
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


def holds(read: Reader, before: object) -> bool:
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
    return {name for folder in folders for name in os.listdir(folder) if not name.startswith((".", "pytest-of-"))}
