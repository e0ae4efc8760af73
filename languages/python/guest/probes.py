"""Inserts probes into a syntax tree. They call the built-ins that `recorder.py` or `child_recorder.py` defines."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, Callable

from .syntax_tree import FUNCTIONS, first_statement


def call(name: str, *arguments: Any) -> ast.Call:
    """Returns a node that calls the probe function of this name."""
    values = [each if isinstance(each, ast.expr) else ast.Constant(each) for each in arguments]
    return ast.Call(ast.Name(f"__polymut_{name}__", ast.Load()), values, [])


def with_location(new: Any, old: ast.AST) -> Any:
    """Returns `new` with the source position of `old`."""
    return ast.fix_missing_locations(ast.copy_location(new, old))


class ProbeInserter(ast.NodeTransformer):
    """Collects the probes of one file, and inserts them all in `visit`. Each method returns its probe's number."""

    def __init__(self, numbers: Iterator[int]) -> None:
        self.numbers = numbers
        self.reach_probes: dict[ast.AST, int] = {}
        self.entry_probes: dict[ast.AST, int] = {}
        self.line_probes: dict[ast.AST, int] = {}
        self.wrappers: dict[ast.AST, list[Callable[[ast.expr], ast.expr]]] = defaultdict(list)

    def reach(self, node: ast.AST) -> int:
        """Adds a probe that is hit when an expression or a statement runs."""
        return self.reach_probes.setdefault(node, next(self.numbers))

    def entry(self, node: ast.AST) -> int:
        """Adds a probe at the start of the body of a module, a function or a `case`."""
        return self.entry_probes.setdefault(node, next(self.numbers))

    def line(self, statement: ast.stmt) -> int:
        """Adds a probe for line coverage. It is cheaper than the others, since its hits belong to no test."""
        return self.line_probes.setdefault(statement, next(self.numbers))

    def truth(self, condition: ast.AST, expected: bool) -> int:
        """Adds a probe that is hit when a condition has the expected value."""
        number = next(self.numbers)

        def wrap(value: ast.expr) -> ast.expr:
            if expected:
                return ast.IfExp(value, ast.UnaryOp(ast.Not(), call("hit", number)), ast.Constant(False))
            return ast.IfExp(value, ast.Constant(True), call("hit", number))

        self.wrappers[condition].append(wrap)
        return number

    def operands(self, left: ast.AST, right: ast.AST) -> int:
        """Adds a probe that passes both operands of an operator to the recorder."""
        number = next(self.numbers)
        # In `a < b < c`, `b` is first the right operand of one comparison and then the left operand of the next.
        self.wrappers[right].insert(0, lambda value: call("right", number, value))
        self.wrappers[left].append(lambda value: call("left", number, value))
        return number

    def result(self, node: ast.AST) -> int:
        """Adds a probe that passes a returned value to the recorder."""
        number = next(self.numbers)
        self.wrappers[node].append(lambda value: call("result", number, value))
        return number

    def visit(self, node: Any) -> Any:
        self.generic_visit(node)
        if node in self.entry_probes and node.body:
            first = first_statement(node) if isinstance(node, (*FUNCTIONS, ast.Module)) else 0
            node.body.insert(first, ast.copy_location(ast.Expr(call("hit", self.entry_probes[node])), node.body[0]))
        wrapped = node
        for wrap in self.wrappers.get(node, ()):
            wrapped = ast.copy_location(wrap(wrapped), node)
        calls = [
            call(name, kept[node])
            for name, kept in (("line", self.line_probes), ("hit", self.reach_probes))
            if node in kept
        ]
        if isinstance(node, ast.stmt):
            return [*(ast.copy_location(ast.Expr(each), node) for each in calls), wrapped]
        return ast.copy_location(ast.BoolOp(ast.Or(), [*calls, wrapped]), node) if calls else wrapped
