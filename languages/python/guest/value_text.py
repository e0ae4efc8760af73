"""Describes a value by its content, without running any code of the project, which could change state."""

from __future__ import annotations

import enum
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from types import BuiltinFunctionType, FunctionType, MemberDescriptorType, MethodType, ModuleType
from typing import Any, Callable

MAX_PARTS = 120
MAX_DEPTH = 4
MAX_TEXT_LENGTH = 1000
LEFT_OUT = "…"
SCALARS = (bool, int, float, complex, str, bytes, bytearray, range, type(None))
BRACKETS: dict[type, str] = {list: "[]", deque: "[]", tuple: "()", set: "{}", frozenset: "{}"}
NAMED = (type, FunctionType, BuiltinFunctionType, MethodType, ModuleType)
# The standard modules whose objects are plain values.
VALUE_MODULES = ("datetime", "decimal", "fractions", "ipaddress", "pathlib", "re", "uuid", "zoneinfo")
HEAP_TYPE = 1 << 9


def text_of(value: object) -> str:
    """Returns a description on one line, with `…` for each part that is left out."""
    try:
        return " ".join(Describer().describe(value, 0).replace("\t", " ").splitlines())
    except Exception:
        return LEFT_OUT


@lru_cache(256)
def printer_of(kind: Any) -> Callable[[Any], str] | None:
    """Returns the function that describes the values of a type, if they have no parts."""
    if issubclass(kind, enum.Enum):
        return lambda value: f"{kind.__name__}.{value._name_}"
    if issubclass(kind, NAMED):
        return lambda value: str(value.__name__)
    standard = [base for base in kind.__mro__ if base in SCALARS or base.__module__.partition(".")[0] in VALUE_MODULES]
    # The fields of a subclass may be all that matters, as those of a time zone are.
    is_plain = standard and (standard[0] is kind or standard[0] in SCALARS)
    return standard[0].__repr__ if is_plain else None


class Describer:
    """Describes one value, up to a number of parts."""

    def __init__(self) -> None:
        self.parts_left = MAX_PARTS

    def describe(self, value: Any, depth: int) -> str:
        self.parts_left -= 1
        # `isinstance` would ask a lazy proxy for its class.
        kind: Any = type(value)
        if printer := printer_of(kind):
            text = printer(value)
            return text if len(text) <= MAX_TEXT_LENGTH else text[:MAX_TEXT_LENGTH] + LEFT_OUT
        if depth >= MAX_DEPTH:
            return LEFT_OUT
        if issubclass(kind, dict):
            items = ((f"{self.describe(key, depth + 1)}: ", item) for key, item in dict.items(value))
            return "{" + self.joined(items, depth) + "}"
        container: Any = next((container for container in BRACKETS if issubclass(kind, container)), None)
        if container:
            opening, closing = BRACKETS[container][0], BRACKETS[container][1]
            return opening + self.joined((("", item) for item in container.__iter__(value)), depth) + closing
        if issubclass(kind, BaseException):
            return f"{kind.__name__}({self.joined((('', item) for item in value.args), depth)})"
        fields = fields_of(value)
        # An object of a native type has state that no field shows.
        is_native = any(not base.__flags__ & HEAP_TYPE for base in kind.__mro__[:-1])
        inside = LEFT_OUT if is_native or not fields else self.joined(fields, depth)
        return f"{kind.__name__}({inside})"

    def joined(self, items: Iterable[tuple[str, object]], depth: int) -> str:
        texts = []
        for label, item in items:
            if self.parts_left <= 0:
                texts.append(LEFT_OUT)
                break
            texts.append(label + self.describe(item, depth + 1))
        return ", ".join(texts)


def fields_of(value: object) -> list[tuple[str, object]]:
    """Returns the attributes that an object stores, each with a label. Sorting hides a change of their order."""
    fields = {}
    with suppress(AttributeError):
        fields.update(object.__getattribute__(value, "__dict__"))
    for base in type(value).__mro__:
        for name, member in vars(base).items() if "__slots__" in vars(base) else ():
            if type(member) is MemberDescriptorType:
                with suppress(AttributeError):
                    fields[name] = member.__get__(value)
    return [(f"{name}=", field) for name, field in sorted(fields.items(), key=lambda it: str(it[0]))]
