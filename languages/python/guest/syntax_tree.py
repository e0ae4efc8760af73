"""Finds the host's ranges of bytes in Python's own syntax tree, whose nodes may differ from the host's."""

from __future__ import annotations

import ast
from bisect import bisect_left
from codecs import BOM_UTF8
from collections.abc import Iterator
from itertools import accumulate
from typing import Any

from .source_text import read_source

# The nodes that contain a range, from the module inwards.
NodePath = tuple[ast.AST, ...]
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


class ParsedFile:
    """A file's text and syntax tree. Positions are byte offsets into the file."""

    def __init__(self, path: str) -> None:
        self.text, self.encoding = read_source(path)
        self.tree = ast.parse(self.text)
        self.line_starts = [0, *accumulate(map(len, self.text.splitlines(keepends=True)))]
        self.line_starts[0] = len(BOM_UTF8) if self.text.startswith(BOM_UTF8) else 0

    def offset(self, line: int, column: int) -> int:
        """Converts a node's position, whose column counts bytes of UTF-8 whatever the file's encoding."""
        start = self.line_starts[line - 1]
        if self.encoding == "utf-8":
            return start + column
        before = self.text[start : self.line_starts[line]].decode(self.encoding).encode()[:column]
        return start + len(before.decode(errors="ignore").encode(self.encoding))

    def start(self, node: Any) -> int:
        """Returns the start of a node. A definition starts with its first decorator."""
        if decorators := getattr(node, "decorator_list", None):
            return self.text.rindex(b"@", 0, self.start(decorators[0]))
        return self.offset(node.lineno, node.col_offset)

    def end(self, node: Any) -> int:
        return self.offset(node.end_lineno, node.end_col_offset)

    def start_of_line(self, offset: int) -> int:
        return self.line_starts[self.line(offset) - 1]

    def line(self, offset: int) -> int:
        return bisect_left(self.line_starts, offset + 1)

    def without_parentheses(self, start: int, end: int) -> tuple[int, int]:
        """Strips a range of outer parentheses, which belong to no node. Stripping too many still finds the node."""
        inner = self.text[start:end].lstrip(b"( \t\r\n")
        return end - len(inner), end - len(inner) + len(inner.rstrip(b") \t\r\n"))

    def node_paths(self, ranges: list[tuple[int, int]]) -> dict[tuple[int, int], NodePath]:
        """Returns, for each range, the path to the innermost node that contains it."""
        node_paths: dict[tuple[int, int], NodePath] = {}
        unvisited: list[tuple[NodePath, list[tuple[int, int]]]] = [((self.tree,), sorted(set(ranges)))]
        while unvisited:
            path, held = unvisited.pop()
            node_paths.update(dict.fromkeys(held, path))
            for child in positioned_children(path[-1]):
                start, end = self.start(child), self.end(child)
                begun = held[bisect_left(held, (start,)) : bisect_left(held, (end,))]
                if inside := [each for each in begun if each[1] <= end]:
                    unvisited.append(((*path, child), inside))
        return node_paths


def positioned_children(node: ast.AST) -> Iterator[ast.AST]:
    """Yields the nearest descendants that have a source position and can contain a probe."""
    # Before Python 3.12 the positions inside an f-string are unreliable. A t-string keeps the text of its
    # expressions, and a pattern cannot hold a probe.
    if isinstance(node, (ast.JoinedStr, getattr(ast, "TemplateStr", ()), getattr(ast, "pattern", ()))):
        return
    for child in ast.iter_child_nodes(node):
        if hasattr(child, "lineno"):
            yield child
        else:
            yield from positioned_children(child)


def can_be_probed(node: ast.AST) -> bool:
    if isinstance(node, (ast.Starred, ast.Slice)):
        return False
    if isinstance(node, ast.Tuple) and any(isinstance(part, ast.Slice) for part in node.elts):
        return False
    is_read = isinstance(getattr(node, "ctx", ast.Load()), ast.Load)
    return isinstance(node, ast.stmt) or isinstance(node, ast.expr) and is_read


def blocks(node: ast.AST) -> Iterator[list[ast.stmt]]:
    """Yields the lists of statements that lie directly in a node."""
    for field in ("body", "orelse", "finalbody"):
        if block := getattr(node, field, None):
            yield block
    for clause in (*getattr(node, "handlers", ()), *getattr(node, "cases", ())):
        yield clause.body


def statements(node: ast.AST, into_functions: bool = True) -> Iterator[ast.stmt]:
    """Yields all statements in a node, in source order."""
    for block in blocks(node):
        for statement in block:
            yield statement
            if into_functions or not isinstance(statement, FUNCTIONS):
                yield from statements(statement, into_functions)


def after_docstring(node: Any) -> int:
    """Returns the index of the first statement after the docstring."""
    return int(ast.get_docstring(node, clean=False) is not None)


def first_statement(node: Any) -> int:
    """Returns the index at which code can be added to a module or a function, after any docstring and `__future__`."""
    first = after_docstring(node)
    while first < len(node.body) and getattr(node.body[first], "module", None) == "__future__":
        first += 1
    return first


def entered_scopes(module: ast.Module) -> list[Any]:
    """Returns a module, and then its outermost functions."""
    return [module, *(node for node in statements(module, into_functions=False) if isinstance(node, FUNCTIONS))]
