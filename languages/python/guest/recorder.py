"""What the probes call in the traced process."""

from __future__ import annotations

import ast
import builtins
import datetime
import operator
import os
from collections import deque
from decimal import Decimal
from fractions import Fraction
from itertools import count
from typing import Any, Callable

NUMBERS = (int, float, bool, Decimal, Fraction)
# Comparing these runs none of the user's code, and keeping one alive changes nothing.
PLAIN = {*NUMBERS, str, bytes, datetime.date, datetime.datetime, datetime.time, datetime.timedelta}
# Powers and shifts are missing, since working them out twice could take for ever.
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
# Left operands wait for their right ones, which may recurse.
WAITING_OPERANDS = 1000


class Recorder:
    def __init__(self) -> None:
        self.hits: set[int] = set()
        self.lines: set[int] = set()
        self.ticks = count().__next__
        # For each boundary, the least and the greatest number on the left, and then on the right.
        self.ranges: dict[int, list[float]] = {}
        self.agreements: dict[int, Callable[[Any, Any], bool]] = {}
        self.results: dict[int, object] = {}
        self.waiting: dict[int, deque[object]] = {}

    def install(self) -> None:
        probes = {"hit": self.hits.add, "tick": self.ticks, "left": self.left, "right": self.right}
        for name, value in {**probes, "line": self.lines.add, "result": self.result, "process": os.getpid()}.items():
            setattr(builtins, f"__polymut_{name}__", value)

    def take_hits(self) -> set[int]:
        hits = self.hits.copy()
        self.hits -= hits
        return hits

    def expect_boundary(self, number: int) -> int:
        def agree(left: Any, right: Any) -> bool:
            if type(left) in NUMBERS and type(right) in NUMBERS and abs(left) < LARGEST > abs(right):
                x, y = float(left), float(right)
                seen = self.ranges.get(number, [x, x, y, y])
                self.ranges[number] = [min(seen[0], x), max(seen[1], x), min(seen[2], y), max(seen[3], y)]
            return bool(left != right)

        return self.expect_operands(number, agree)

    def expect_operation(self, number: int, old: ast.operator, new: ast.operator) -> int:
        def agree(left: Any, right: Any) -> bool:
            are_numbers = {type(left), type(right)} <= {int, float, bool}
            return are_numbers and same(OPERATIONS[type(old)](left, right), OPERATIONS[type(new)](left, right))

        return self.expect_operands(number, agree)

    def expect_operands(self, number: int, agree: Callable[[Any, Any], bool]) -> int:
        self.agreements[number] = agree
        self.waiting[number] = deque(maxlen=WAITING_OPERANDS)
        return number

    def expect_result(self, number: int, value: object) -> int:
        self.results[number] = value
        return number

    def left(self, number: int, value: object) -> object:
        if number in self.agreements:
            self.waiting[number].append(value if type(value) in PLAIN else None)
        return value

    def right(self, number: int, value: object) -> object:
        if agree := self.agreements.get(number):
            try:
                left = self.waiting[number].pop()
                if left is not None and type(value) in PLAIN and agree(left, value):
                    return value
            except (ArithmeticError, LookupError, TypeError):
                pass
            self.hits.add(number)
            # One infection settles it.
            self.agreements.pop(number, None)
        return value

    def result(self, number: int, value: object) -> object:
        if not same(value, self.results[number]):
            self.hits.add(number)
        return value


def same(one: object, other: object) -> bool:
    return type(one) is type(other) and one == other
