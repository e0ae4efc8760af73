"""Puts probes into a syntax tree. They call what `recorder.py` or `child.py` has put among the built-in names."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, Callable

from .places import FUNCTIONS, after_docstring, statements

LOOPS = (ast.While, ast.For, ast.AsyncFor)


def call(name: str, *arguments: Any) -> ast.Call:
    values = [each if isinstance(each, ast.expr) else ast.Constant(each) for each in arguments]
    return ast.Call(ast.Name(f"__polymut_{name}__", ast.Load()), values, [])


def placed(new: Any, old: ast.AST) -> Any:
    return ast.fix_missing_locations(ast.copy_location(new, old))


def count_ticks(tree: ast.AST) -> None:
    """Adds a tick to each call and each turn of a loop."""
    for node in list(statements(tree)):
        if isinstance(node, (*FUNCTIONS, *LOOPS)):
            first = after_docstring(node) if isinstance(node, FUNCTIONS) else 0
            node.body.insert(first, placed(ast.Expr(call("tick")), node.body[0]))


class Probes(ast.NodeTransformer):
    """Collects the probes of one file, and then puts them all in. Each has a number, which a hit reports."""

    def __init__(self, numbers: Iterator[int]) -> None:
        self.numbers = numbers
        self.reached: dict[ast.AST, int] = {}
        self.entered: dict[ast.AST, int] = {}
        self.counted: dict[ast.AST, int] = {}
        self.wrappers: dict[ast.AST, list[Callable[[ast.expr], ast.expr]]] = defaultdict(list)

    def reach(self, node: ast.AST) -> int:
        return self.reached.setdefault(node, next(self.numbers))

    def entry(self, node: ast.AST) -> int:
        """For the body of a function or a case."""
        return self.entered.setdefault(node, next(self.numbers))

    def line(self, statement: ast.stmt) -> int:
        """For line coverage, which needs to know of no test."""
        return self.counted.setdefault(statement, next(self.numbers))

    def truth(self, condition: ast.AST, awaited: bool) -> int:
        """Is hit when the condition has that value."""
        number = next(self.numbers)

        def wrap(value: ast.expr) -> ast.expr:
            if awaited:
                return ast.IfExp(value, ast.UnaryOp(ast.Not(), call("hit", number)), ast.Constant(False))
            return ast.IfExp(value, ast.Constant(True), call("hit", number))

        self.wrappers[condition].append(wrap)
        return number

    def operands(self, left: ast.AST, right: ast.AST) -> int:
        number = next(self.numbers)
        # In a chain, an operand ends one link before it begins the next. Only then is it used as a condition.
        self.wrappers[right].insert(0, lambda value: call("right", number, value))
        self.wrappers[left].append(lambda value: call("left", number, value))
        return number

    def result(self, node: ast.AST) -> int:
        number = next(self.numbers)
        self.wrappers[node].append(lambda value: call("result", number, value))
        return number

    def visit(self, node: Any) -> Any:
        self.generic_visit(node)
        if node in self.entered:
            first = after_docstring(node) if isinstance(node, FUNCTIONS) else 0
            node.body.insert(first, ast.copy_location(ast.Expr(call("hit", self.entered[node])), node.body[0]))
        probed = node
        for wrap in self.wrappers.get(node, ()):
            probed = ast.copy_location(wrap(probed), node)
        calls = [
            call(name, kept[node]) for name, kept in (("line", self.counted), ("hit", self.reached)) if node in kept
        ]
        if isinstance(node, ast.stmt):
            return [*(ast.copy_location(ast.Expr(each), node) for each in calls), probed]
        return ast.copy_location(ast.BoolOp(ast.Or(), [*calls, probed]), node) if calls else probed
