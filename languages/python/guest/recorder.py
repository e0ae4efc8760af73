"""Records probe hits in the traced process, and checks whether a mutant would have given a different value."""

from __future__ import annotations

import ast
import builtins
import datetime
import operator
import os
from collections import deque
from decimal import Decimal
from fractions import Fraction
from typing import Any, Callable

NUMBERS = (int, float, bool, Decimal, Fraction)
# Comparing these runs none of the user's code, and keeping one alive changes nothing.
SAFE_TYPES = {*NUMBERS, str, bytes, datetime.date, datetime.datetime, datetime.time, datetime.timedelta}
# Powers and shifts are missing, since computing one twice could take very long.
OPERATIONS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_,
    ast.BitXor: operator.xor,
}
LARGEST = 1e300
# A left operand is kept until the right one is evaluated, and that may recurse into the same expression.
MAX_PENDING_OPERANDS = 1000


class HitRecorder:
    """The state behind the probe functions. Each `expect_` method sets up an infection probe and returns its number."""

    def __init__(self) -> None:
        self.hits: set[int] = set()
        self.lines: set[int] = set()
        # For each boundary, the least and the greatest number on the left, and then on the right.
        self.ranges: dict[int, list[float]] = {}
        self.agreement_checks: dict[int, Callable[[Any, Any], bool]] = {}
        self.results: dict[int, object] = {}
        self.pending_operands: dict[int, deque[object]] = {}

    def install(self) -> None:
        """Defines the probe functions as built-ins."""
        probes = {"hit": self.hits.add, "left": self.left, "right": self.right}
        for name, value in {**probes, "line": self.lines.add, "result": self.result, "process": os.getpid()}.items():
            setattr(builtins, f"__polymut_{name}__", value)

    def take_hits(self) -> set[int]:
        """Returns the probes that were hit since the last call."""
        hits = self.hits.copy()
        self.hits -= hits
        return hits

    def expect_boundary(self, number: int) -> int:
        """Makes a probe count as hit when the operands of its comparison are equal."""

        def agree(left: Any, right: Any) -> bool:
            if type(left) in NUMBERS and type(right) in NUMBERS and abs(left) < LARGEST > abs(right):
                x, y = float(left), float(right)
                seen = self.ranges.get(number, [x, x, y, y])
                self.ranges[number] = [min(seen[0], x), max(seen[1], x), min(seen[2], y), max(seen[3], y)]
            return bool((left < right) == (left <= right))

        return self.expect_operands(number, agree)

    def expect_operation(self, number: int, old: ast.operator, new: ast.operator) -> int:
        """Makes a probe count as hit when the two operators give different results."""

        def agree(left: Any, right: Any) -> bool:
            are_numbers = {type(left), type(right)} <= {int, float, bool}
            return are_numbers and is_same_value(OPERATIONS[type(old)](left, right), OPERATIONS[type(new)](left, right))

        return self.expect_operands(number, agree)

    def expect_operands(self, number: int, agree: Callable[[Any, Any], bool]) -> int:
        """Makes a probe count as hit unless `agree` holds for its operands."""
        self.agreement_checks[number] = agree
        self.pending_operands[number] = deque(maxlen=MAX_PENDING_OPERANDS)
        return number

    def expect_result(self, number: int, value: object) -> int:
        """Makes a probe count as hit when its function returns anything but this value."""
        self.results[number] = value
        return number

    def left(self, number: int, value: object) -> object:
        if number not in self.hits:
            self.pending_operands[number].append(value if type(value) in SAFE_TYPES else None)
        return value

    def right(self, number: int, value: object) -> object:
        # One infection in a test is enough, so its later operands need no check.
        if number not in self.hits:
            try:
                left = self.pending_operands[number].pop()
                if left is not None and type(value) in SAFE_TYPES and self.agreement_checks[number](left, value):
                    return value
            except (ArithmeticError, LookupError, TypeError):
                pass
            self.hits.add(number)
            self.pending_operands[number].clear()
        return value

    def result(self, number: int, value: object) -> object:
        if not is_same_value(value, self.results[number]):
            self.hits.add(number)
        return value


def is_same_value(one: object, other: object) -> bool:
    return type(one) is type(other) and one == other
