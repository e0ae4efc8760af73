"""Reads one source file: gives each mutant its probes, and tells the host what it needs to switch it."""

from __future__ import annotations

import ast
import io
import tokenize
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from .lines import counted
from .link import Message
from .loading import compile_quietly
from .places import FUNCTIONS, Chain, Places, can_be_probed, statements
from .probes import Probes, count_ticks
from .recorder import Recorder

YIELDS = (ast.Yield, ast.YieldFrom)


class Survey:
    def __init__(self, path: str, mutants: list[Message], numbers: Iterator[int], recorder: Recorder) -> None:
        with open(path, "rb") as file:
            text = file.read()
        if not text.isascii() and not tokenize.detect_encoding(io.BytesIO(text).readline)[0].startswith("utf-8"):
            raise SyntaxError("it declares another encoding than UTF-8")
        self.places = Places(text)
        self.probes = Probes(numbers)
        self.recorder = recorder
        self.tree = self.places.tree
        functions = [node for node in statements(self.tree, into_functions=False) if isinstance(node, FUNCTIONS)]
        # By the probe at its entry, the names that each outermost function uses.
        self.names = {self.probes.entry(function): names_in(function) for function in functions}
        self.derived: dict[str, set[str]] = defaultdict(set)
        for statement in statements(self.tree, into_functions=False):
            if made := targets(statement):
                for name in names_in(statement):
                    self.derived[name] |= made
        ranges = [self.range_of(mutant) for mutant in mutants]
        chains = self.places.chains(ranges)
        self.sites = [self.site(mutant, chains[each]) for mutant, each in zip(mutants, ranges)]
        self.outline = {
            "bodies": [self.body(function) for function in functions],
            "imports": leading_imports(self.tree),
        }
        steps = counted(self.tree, text.splitlines())
        self.lines = [(line, self.probes.line(statement)) for statement, lines in steps for line in lines]
        count_ticks(self.probes.visit(self.tree))
        self.code = compile_quietly(ast.fix_missing_locations(self.tree), path)

    def range_of(self, mutant: Message) -> tuple[int, int]:
        if mutant["kind"] in ("body", "arm"):
            return mutant["start"], mutant["start"] + 1
        return self.places.without_parentheses(mutant["start"], mutant["end"])

    def site(self, mutant: Message, chain: Chain) -> Message:
        start = mutant["start"]
        running = [node for node in chain if isinstance(node, FUNCTIONS) and self.places.start(node.body[0]) <= start]
        node: Any = next(node for node in reversed(chain) if can_be_probed(node))
        if mutant["kind"] == "body":
            probe = self.probes.entry(running[-1])
        elif mutant["kind"] == "arm":
            node = next(case for case in node.cases if self.places.start(case.pattern) > start)
            probe = self.probes.reach(node.guard) if node.guard else self.probes.entry(node)
        else:
            probe = self.probes.reach(node)
        return {
            "probe": probe,
            "infection": self.infection(mutant, node),
            "function": self.function(running[0], chain) if running else None,
            # Whether a function is a generator shows before any of its code runs.
            "is_structural": mutant["kind"] != "body" and bool(running) and self.holds_all_yields(node, running[-1]),
            "defines": [] if running else self.defined_names(chain),
            "neighbours": [] if running else self.neighbours(chain),
        }

    def infection(self, mutant: Message, node: Any) -> int | None:
        """A probe that is hit when the mutant would give another value."""
        kind, replacement = mutant["kind"], mutant["replacement"].strip()
        if not isinstance(node, ast.expr) or self.range_of(mutant) != self.own_range(node):
            return None
        if kind == "condition":
            return self.probes.truth(node, replacement == "False")
        if kind == "boundary" and isinstance(node, ast.Compare):
            link = sum(self.places.end(operand) <= mutant["operator"] for operand in node.comparators)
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
        return self.places.without_parentheses(self.places.start(node), self.places.end(node))

    def holds_all_yields(self, node: ast.AST, function: ast.AST) -> bool:
        if b"yield" not in self.places.text[self.places.start(function) : self.places.end(function)]:
            return False
        yields = {each for each in ast.walk(function) if isinstance(each, YIELDS)}
        return bool(yields) and yields <= set(ast.walk(node))

    def function(self, function: Any, chain: Chain) -> Message:
        start = self.places.start(function)
        return {
            "entry": self.probes.entry(function),
            "name": function.name,
            "line": self.places.line(start),
            "start": self.places.start_of_line(start),
            "end": self.places.end(function),
            "classes": [node.name for node in chain[: chain.index(function)] if isinstance(node, ast.ClassDef)],
        }

    def neighbours(self, chain: Chain) -> list[int]:
        """The entries of the function whose default or decorator this is, or else of its class's methods."""
        scope = next((node for node in reversed(chain) if isinstance(node, (*FUNCTIONS, ast.ClassDef))), None)
        functions = scope.body if isinstance(scope, ast.ClassDef) else [scope]
        return [self.probes.entry(function) for function in functions if isinstance(function, FUNCTIONS)]

    def defined_names(self, chain: Chain) -> list[str]:
        """The constants that a site helps to make, with those that the same module makes of them."""
        unseen = targets(next(node for node in reversed(chain) if isinstance(node, ast.stmt)))
        names: set[str] = set()
        while unseen:
            names |= unseen
            unseen = {derived for name in unseen for derived in self.derived[name]} - names
        return sorted(names)

    def body(self, function: Any) -> tuple[str, int, int, int]:
        line = self.places.line(self.places.start(function))
        return function.name, line, self.places.start(function.body[0]), self.places.end(function)


def names_in(tree: ast.AST) -> set[str]:
    names = (getattr(node, "id", None) or getattr(node, "attr", None) for node in ast.walk(tree))
    return {name for name in names if name}


def targets(statement: Any) -> set[str]:
    if isinstance(statement, ast.Assign):
        return set().union(*map(names_in, statement.targets))
    return names_in(statement.target) if isinstance(statement, (ast.AnnAssign, ast.AugAssign)) else set()


def leading_imports(module: ast.Module) -> list[str]:
    """What a module imports by its full name before it does anything else."""
    names: list[str] = []
    for statement in module.body:
        if isinstance(statement, ast.Import):
            names.extend(alias.name for alias in statement.names)
        elif isinstance(statement, ast.ImportFrom) and statement.module and not statement.level:
            names.append(statement.module)
        elif not (isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)):
            break
    return names
