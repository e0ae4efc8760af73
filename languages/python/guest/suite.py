"""Finds the baseline's tests among those that another process has collected.

Neither the place nor the id of a parametrised case will do. Cases that come from a set change places
from one process to the next, while ids such as `value3` stay. So a case is known by its values.
"""

from __future__ import annotations

import zlib
from collections import defaultdict
from contextlib import suppress
from itertools import islice
from types import FunctionType
from typing import Any

from .items import Item
from .state import ATOMS

DEPTH = 4
MOST_PARTS = 30
# The modules whose objects show their value, and no address.
SHOWING = {"datetime", "decimal", "fractions", "re", "uuid"}

# A test's function, and the fingerprint of its parameters.
Key = tuple[str, int]
# A test's number in the baseline, if it has one.
Numbered = tuple["int | None", Item]


class Suite:
    def __init__(self, tests: list[tuple[str, str, int]]) -> None:
        self.paths = [path for _, path, _ in tests]
        self.keys: list[Key] = [(function_of(name), fingerprint) for name, _, fingerprint in tests]
        self.known = set(self.keys)
        self.collected: list[tuple[Key, Item]] = []
        self.by_key: dict[Key, list[Item]] = defaultdict(list)
        # By function, the cases that the baseline did not have.
        self.strangers: dict[str, list[Item]] = defaultdict(list)

    def take(self, items: list[Item]) -> None:
        for item in items:
            key = function_of(item.nodeid), fingerprint(item)
            self.collected.append((key, item))
            (self.by_key[key] if key in self.known else self.strangers[key[0]]).append(item)

    def has_same_functions(self) -> bool:
        return {function for function, _ in self.known} == {function for (function, _), _ in self.collected}

    def in_given_order(self, tests: list[int]) -> list[Numbered]:
        """Cases that cannot be told apart all run."""
        chosen: dict[Item, int] = {}
        for test in tests:
            key = self.keys[test]
            for item in self.by_key.get(key) or self.strangers[key[0]]:
                chosen.setdefault(item, test)
        return [(test, item) for item, test in chosen.items()]

    def in_collected_order(self, tests: list[int], with_other_functions: bool) -> list[Numbered]:
        """Cases that a mutant has made or changed run too."""
        numbers = {item: test for test, item in self.in_given_order(tests)}
        functions = {self.keys[test][0] for test in tests}
        return [
            (numbers.get(item), item)
            for key, item in self.collected
            if item in numbers or key not in self.known and (with_other_functions or key[0] in functions)
        ]


def function_of(name: str) -> str:
    """A test's name without its parameters. Its path may hold brackets too."""
    path, separator, rest = name.partition("::")
    return path + separator + rest.partition("[")[0]


def fingerprint(item: Item) -> int:
    if not hasattr(item, "callspec"):
        return 0
    return zlib.crc32(outline(item.callspec.params, DEPTH).encode(errors="replace"))


def outline(value: Any, depth: int) -> str:
    """Like `repr`, but it runs none of the user's code."""
    kind = type(value)
    with suppress(Exception):
        if kind in ATOMS or kind.__module__ in SHOWING:
            return repr(value)
        if kind is FunctionType:
            return f"{value.__qualname__}:{value.__code__.co_firstlineno}"
        if issubclass(kind, type):
            return str(value.__qualname__)
        if depth and kind in (set, frozenset) and len(value) <= MOST_PARTS:
            return ",".join(sorted(outline(part, depth - 1) for part in value))
        if depth and (kind is list or issubclass(kind, tuple)):
            return ",".join([outline(part, depth - 1) for part in islice(value, MOST_PARTS)])
        if depth:
            parts = value if kind is dict else object.__getattribute__(value, "__dict__")
            pairs = islice(parts.items(), MOST_PARTS)
            return kind.__name__ + ",".join([f"{outline(name, 0)}:{outline(part, depth - 1)}" for name, part in pairs])
    return kind.__name__
