"""Matches the baseline's tests to the items that another process has collected.

Neither the position nor the id identifies a parametrised case: cases that come from a set change places
between processes, while ids such as `value3` stay. So a case is identified by its values.
"""

from __future__ import annotations

import zlib
from collections import defaultdict
from contextlib import suppress
from itertools import islice
from types import FunctionType
from typing import Any

from .framework import CollectedSuite, Item
from .global_state import IMMUTABLE_TYPES

DEPTH = 4
MAX_PARTS = 30
# The `repr` of these modules' objects shows a value and no address.
MODULES_WITH_STABLE_REPR = {"datetime", "decimal", "fractions", "re", "uuid"}

# A test's function, and the fingerprint of its parameters.
Key = tuple[str, int]
# An item, with its index among the baseline's tests if it has one.
Numbered = tuple["int | None", Item]


class ItemIndex:
    """The items of one session, indexed by the baseline's tests. A test is an index into the host's list."""

    def __init__(self, tests: list[tuple[str, str, int]]) -> None:
        self.paths = [path for _, path, _ in tests]
        self.keys: list[Key] = [(function_name(name), fingerprint) for name, _, fingerprint in tests]
        self.known = set(self.keys)
        self.collected: list[tuple[Key, Item]] = []
        self.by_key: dict[Key, list[Item]] = defaultdict(list)
        # For each test function, the cases that the baseline did not have.
        self.new_cases: dict[str, list[Item]] = defaultdict(list)

    def add(self, suite: CollectedSuite) -> None:
        for item in suite.items:
            key = function_name(suite.name(item)), fingerprint(suite.parameters(item))
            self.collected.append((key, item))
            (self.by_key[key] if key in self.known else self.new_cases[key[0]]).append(item)

    def has_same_functions(self) -> bool:
        return {function for function, _ in self.known} == {function for (function, _), _ in self.collected}

    def in_given_order(self, tests: list[int]) -> list[Numbered]:
        """Returns the items of these tests in the given order. Cases that cannot be told apart are all included."""
        chosen: dict[Item, int] = {}
        for test in tests:
            key = self.keys[test]
            for item in self.by_key.get(key) or self.new_cases[key[0]]:
                chosen.setdefault(item, test)
        return [(test, item) for item, test in chosen.items()]

    def in_collected_order(self, tests: list[int], with_other_functions: bool) -> list[Numbered]:
        """Returns the items of these tests in their usual order, with the cases that a mutant has added or changed."""
        numbers = {item: test for test, item in self.in_given_order(tests)}
        functions = {self.keys[test][0] for test in tests}
        return [
            (numbers.get(item), item)
            for key, item in self.collected
            if item in numbers or key not in self.known and (with_other_functions or key[0] in functions)
        ]


def function_name(name: str) -> str:
    """Returns a test's name without its parameters. Brackets in its path are kept."""
    path, separator, rest = name.partition("::")
    return path + separator + rest.partition("[")[0]


def fingerprint(parameters: dict[str, object] | None) -> int:
    """Returns a hash of a test's parameter values that is the same in every process."""
    if parameters is None:
        return 0
    return zlib.crc32(stable_repr(parameters, DEPTH).encode(errors="replace"))


def stable_repr(value: Any, depth: int) -> str:
    """Describes a value as `repr` would, but without addresses and without running any of the project's code."""
    kind = type(value)
    with suppress(Exception):
        if kind in IMMUTABLE_TYPES or kind.__module__ in MODULES_WITH_STABLE_REPR:
            return repr(value)
        if kind is FunctionType:
            return f"{value.__qualname__}:{value.__code__.co_firstlineno}"
        if issubclass(kind, type):
            return str(value.__qualname__)
        if depth and kind in (set, frozenset) and len(value) <= MAX_PARTS:
            return ",".join(sorted(stable_repr(part, depth - 1) for part in value))
        if depth and (kind is list or issubclass(kind, tuple)):
            return ",".join([stable_repr(part, depth - 1) for part in islice(value, MAX_PARTS)])
        if depth:
            parts = value if kind is dict else object.__getattribute__(value, "__dict__")
            pairs = islice(parts.items(), MAX_PARTS)
            return kind.__name__ + ",".join(
                [f"{stable_repr(name, 0)}:{stable_repr(part, depth - 1)}" for name, part in pairs]
            )
    return kind.__name__
