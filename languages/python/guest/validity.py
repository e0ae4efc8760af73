"""Prints the error of each mutant that does not compile. `instrument/validity.rs` describes the request."""

from __future__ import annotations

import json
import sys

from .channel import Message
from .input_markers import mark
from .mutant_compiler import COMPILE_ERRORS, InvalidMutant, SourceFile


def errors_in(file: Message) -> list[str | None]:
    """Returns the error of each of a file's mutants. None is to blame if the original does not compile either."""
    try:
        source = SourceFile(file["path"], file["outline"] or {"bodies": [], "imports": []})
        _ = source.code
    except COMPILE_ERRORS:
        return [None] * len(file["mutants"])
    return [error_of(source, mutant) for mutant in file["mutants"]]


def error_of(source: SourceFile, mutant: Message) -> str | None:
    try:
        source.mutated([mutant])
    except InvalidMutant as error:
        return str(error)
    return None


if __name__ == "__main__":
    # It reads no variable, and would otherwise count as reading all of them.
    mark("variables")
    with open(sys.argv[1], encoding="utf-8") as request:
        print(json.dumps([errors_in(file) for file in json.load(request)]))
