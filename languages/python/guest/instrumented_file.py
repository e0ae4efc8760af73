"""Instruments one source file: inserts the probes for its mutants and lines, and describes them for the host."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from types import CodeType
from typing import Any

from .channel import Message
from .import_hook import compile_quietly
from .line_coverage import executable_statements
from .probes import ProbeInserter
from .recorder import HitRecorder
from .syntax_tree import FUNCTIONS, NodePath, ParsedFile, can_be_probed, entered_scopes, statements

YIELDS = (ast.Yield, ast.YieldFrom)


class InstrumentedFile:
    """One file with its probes. `code` runs in the baseline, and the descriptions of the probes go to the host."""

    def __init__(self, path: str, mutants: list[Message], numbers: Iterator[int], recorder: HitRecorder) -> None:
        self.parsed = ParsedFile(path)
        self.probes = ProbeInserter(numbers)
        self.recorder = recorder
        self.tree = self.parsed.tree
        _, *functions = scopes = entered_scopes(self.tree)
        self.entries = [(getattr(scope, "lineno", None), self.probes.entry(scope)) for scope in scopes]
        # The names that each outermost function uses, by its entry probe.
        self.names = {self.probes.entry(function): names_in(function) for function in functions}
        self.derived: dict[str, set[str]] = defaultdict(set)
        for statement in statements(self.tree, into_functions=False):
            if made := targets(statement):
                for name in names_in(statement):
                    self.derived[name] |= made
        ranges = [self.range_of(mutant) for mutant in mutants]
        node_paths = self.parsed.node_paths(ranges)
        self.sites = [self.site(mutant, node_paths[each]) for mutant, each in zip(mutants, ranges)]
        self.outline = {
            "bodies": [self.body(function) for function in functions],
            "imports": leading_imports(self.tree),
        }
        steps = executable_statements(self.tree, self.parsed.text.splitlines())
        self.lines = [(line, self.probes.line(statement)) for statement, lines in steps for line in lines]
        self.probes.visit(self.tree)
        self.code = compile_quietly(ast.fix_missing_locations(self.tree), path)

    def is_instrumented(self, code: CodeType) -> bool:
        """Returns whether code that names this file has its probes. An annotation needs none."""
        is_own = code is self.code or code.co_name == "__annotate__"
        return is_own or any("__polymut_" in name for name in code.co_names)

    def range_of(self, mutant: Message) -> tuple[int, int]:
        """Returns the range of bytes by which a mutant's node is found."""
        if mutant["kind"] in ("body", "arm"):
            return mutant["start"], mutant["start"] + 1
        return self.parsed.without_parentheses(mutant["start"], mutant["end"])

    def site(self, mutant: Message, path: NodePath) -> Message:
        """Adds the probes of one mutant, and describes them. `path` leads to the mutant's node."""
        start = mutant["start"]
        running = [node for node in path if isinstance(node, FUNCTIONS) and self.parsed.start(node.body[0]) <= start]
        node: Any = next(node for node in reversed(path) if can_be_probed(node))
        if mutant["kind"] == "body":
            probe = self.probes.entry(running[-1])
        elif mutant["kind"] == "arm":
            node = next(case for case in node.cases if self.parsed.start(case.pattern) > start)
            probe = self.probes.reach(node.guard) if node.guard else self.probes.entry(node)
        else:
            probe = self.probes.reach(node)
        return {
            "probe": probe,
            "infection": self.infection(mutant, node),
            "function": self.function(running[0], path) if running else None,
            # Removing the last `yield` changes what a call returns, even if that line never runs.
            "is_structural": mutant["kind"] != "body" and bool(running) and self.holds_all_yields(node, running[-1]),
            "defines": [] if running else self.defined_names(path),
            "neighbours": [] if running else self.neighbours(path),
        }

    def infection(self, mutant: Message, node: Any) -> int | None:
        """Adds a probe that is hit when the mutant would give a different value, if that can be observed."""
        kind, replacement = mutant["kind"], bytes(mutant["replacement"]).decode(self.parsed.encoding).strip()
        if not isinstance(node, ast.expr) or self.range_of(mutant) != self.own_range(node):
            return None
        if kind == "condition":
            return self.probes.truth(node, replacement == "False")
        # The recorder pairs operands by their order, which does not hold if another task can run between the two.
        if kind in ("boundary", "operation") and may_suspend(node):
            return None
        if kind == "boundary" and isinstance(node, ast.Compare):
            link = sum(self.parsed.end(operand) <= mutant["operator"] for operand in node.comparators)
            operands = [node.left, *node.comparators]
            return self.recorder.expect_boundary(self.probes.operands(operands[link], operands[link + 1]))
        with suppress(SyntaxError, ValueError):
            new = ast.parse(f"({replacement})", mode="eval").body
            if kind == "operation" and isinstance(node, ast.BinOp) and isinstance(new, ast.BinOp):
                return self.recorder.expect_operation(self.probes.operands(node.left, node.right), node.op, new.op)
            if kind == "returned":
                value = ast.literal_eval(new)
                return self.recorder.expect_result(self.probes.result(node), value)
        return None

    def own_range(self, node: ast.AST) -> tuple[int, int]:
        return self.parsed.without_parentheses(self.parsed.start(node), self.parsed.end(node))

    def holds_all_yields(self, node: ast.AST, function: ast.AST) -> bool:
        if b"yield" not in self.parsed.text[self.parsed.start(function) : self.parsed.end(function)]:
            return False
        yields = {each for each in ast.walk(function) if isinstance(each, YIELDS)}
        return bool(yields) and yields <= set(ast.walk(node))

    def function(self, function: Any, path: NodePath) -> Message:
        """Describes the function around a mutant, so that a trial can recompile it alone."""
        start = self.parsed.start(function)
        return {
            "entry": self.probes.entry(function),
            "name": function.name,
            "line": self.parsed.line(start),
            "start": self.parsed.start_of_line(start),
            "end": self.parsed.end(function),
            "classes": [node.name for node in path[: path.index(function)] if isinstance(node, ast.ClassDef)],
        }

    def neighbours(self, path: NodePath) -> list[int]:
        """Returns the entry probes of the function whose default or decorator this is, or of its class's methods."""
        scope = next((node for node in reversed(path) if isinstance(node, (*FUNCTIONS, ast.ClassDef))), None)
        functions = scope.body if isinstance(scope, ast.ClassDef) else [scope]
        return [self.probes.entry(function) for function in functions if isinstance(function, FUNCTIONS)]

    def defined_names(self, path: NodePath) -> list[str]:
        """Returns the names that a site's statement assigns to, and those that the same module derives from them."""
        unseen = targets(next(node for node in reversed(path) if isinstance(node, ast.stmt)))
        names: set[str] = set()
        while unseen:
            names |= unseen
            unseen = {derived for name in unseen for derived in self.derived[name]} - names
        return sorted(names)

    def body(self, function: Any) -> tuple[str, int, int, int]:
        """Returns a function's name and first line, and the range of bytes of its body."""
        line = self.parsed.line(self.parsed.start(function))
        return function.name, line, self.parsed.start(function.body[0]), self.parsed.end(function)


def may_suspend(node: ast.AST) -> bool:
    """Returns whether an expression can hand control to another task or to a generator's caller."""
    return any(isinstance(part, (ast.Await, *YIELDS)) or getattr(part, "is_async", 0) for part in ast.walk(node))


def names_in(tree: ast.AST) -> set[str]:
    """Returns the names of all variables and attributes in a tree."""
    names = (getattr(node, "id", None) or getattr(node, "attr", None) for node in ast.walk(tree))
    return {name for name in names if name}


def targets(statement: Any) -> set[str]:
    """Returns the names on the left of an assignment, and none for any other statement."""
    if isinstance(statement, ast.Assign):
        return set().union(*map(names_in, statement.targets))
    return names_in(statement.target) if isinstance(statement, (ast.AnnAssign, ast.AugAssign)) else set()


def leading_imports(module: ast.Module) -> list[str]:
    """Returns the modules that a module imports by their absolute names before it does anything else."""
    names: list[str] = []
    for statement in module.body:
        if getattr(statement, "is_lazy", False):
            continue
        if isinstance(statement, ast.Import):
            names.extend(alias.name for alias in statement.names)
        elif isinstance(statement, ast.ImportFrom) and statement.module and not statement.level:
            names.append(statement.module)
        elif not (isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)):
            break
    return names
