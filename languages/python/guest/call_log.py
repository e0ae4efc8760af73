"""Records the calls of the project's functions in a test, as `adapter/call_log.rs` describes."""

from __future__ import annotations

import dis
import inspect
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any

from .channel import Message
from .import_hook import real_path
from .value_text import SCALARS, text_of

MAX_CALLS = 100
RECEIVERS = ("self", "cls")
AWAITING = inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR
# The interpreter raises these itself to drive a generator or a coroutine.
CONTROL_FLOW = (StopIteration, StopAsyncIteration, GeneratorExit)


@contextmanager
def recording(request: Message | None, sources: set[str], test: str) -> Iterator[None]:
    """Records the calls of the functions in these files while a test runs, if there is a request."""
    if request is None:
        yield
        return
    log, earlier = CallLog(sources, (real_path(request["file"]), request["function"])), sys.gettrace()
    sys.settrace(log.trace)
    try:
        yield
    finally:
        sys.settrace(earlier)
        with open(request["log"], "a", encoding="utf-8", errors="replace") as file:
            file.writelines(f"{line}\n" for line in [f"test\t{test}", *log.lines])


class CallLog:
    """The calls of one test."""

    def __init__(self, sources: set[str], watched: tuple[str, str]) -> None:
        self.sources, self.watched = sources, watched
        self.lines: list[str] = []
        self.depth = 0
        # The running calls below this depth are, or have made, a call of the watched function.
        self.wanted_depth = 0
        # How many more calls may be recorded at depth 0, and below it.
        self.room = [MAX_CALLS, MAX_CALLS]
        # The arguments with which each generator or coroutine has begun. It may have changed them when it resumes.
        self.first_arguments: dict[FrameType, list[str]] = {}

    def trace(self, frame: FrameType, _event: str, _argument: object) -> Any:
        code = frame.f_code
        if code.co_filename not in self.sources or code.co_name[0] == "<" or not code.co_flags & inspect.CO_OPTIMIZED:
            return None
        frame.f_trace_lines = False
        return Call(self, frame).trace


class Call:
    """One running call. Each resumption of a generator or a coroutine counts as one."""

    def __init__(self, log: CallLog, frame: FrameType) -> None:
        self.log, self.depth = log, log.depth
        self.is_watched = (frame.f_code.co_filename, frame.f_code.co_name) == log.watched
        arguments = arguments_of(frame) if self.depth == 0 and log.room[0] else []
        self.arguments = [label + text_of(value) for label, value in arguments]
        if arguments and frame.f_code.co_flags & (AWAITING | inspect.CO_GENERATOR):
            self.arguments = log.first_arguments.setdefault(frame, self.arguments)
        self.objects = [value for _, value in arguments if type(value) not in SCALARS]
        self.exception: object = None
        log.depth += 1
        if self.is_watched:
            log.wanted_depth = log.depth

    def trace(self, frame: FrameType, event: str, argument: Any) -> Any:
        log = self.log
        if event == "exception" and not issubclass(argument[0], CONTROL_FLOW):
            self.exception = argument[1]
        elif event == "return":
            if (self.depth == 0 or self.depth < log.wanted_depth) and log.room[self.depth > 0]:
                self.record(frame, argument)
            log.depth, log.wanted_depth = self.depth, min(log.wanted_depth, self.depth)
        return self.trace

    def record(self, frame: FrameType, result: object) -> None:
        code, lines = frame.f_code, self.log.lines
        name, receiver = code.co_name, frame.f_locals.get("self") if code.co_varnames[:1] == ("self",) else None
        if dis.opname[code.co_code[frame.f_lasti]].startswith("RETURN"):
            ending = "ends" if result is None else "returns"
        elif result is None and self.exception is not None:
            ending, result = "throws", self.exception
        elif code.co_flags & AWAITING:
            return
        else:
            ending = "outputs"
        if name == "__init__" and receiver is not None:
            name = type(receiver).__name__
            ending, result = ("returns", receiver) if ending == "ends" else (ending, result)
            receiver = None
        lines.extend(f"argument\t{argument}" for argument in self.arguments)
        if receiver is not None and (self.depth == 0 or self.is_watched):
            self.objects.insert(0, receiver)
        lines.extend(f"object\t{text_of(value)}" for value in self.objects)
        text = f"a yield of {text_of(result)}" if ending == "outputs" else text_of(result)
        lines.append(f"{ending}\t{self.depth}\t{self.is_watched:d}\t{name}\t{text}")
        self.log.room[self.depth > 0] -= 1


def arguments_of(frame: FrameType) -> list[tuple[str, object]]:
    """Returns the arguments of a call that has just begun, each with `name=` if it needs that."""
    names, more, keywords, values = inspect.getargvalues(frame)
    positional, named = names[: frame.f_code.co_argcount], names[frame.f_code.co_argcount :]
    rest, others = values.get(more or ""), values.get(keywords or "")
    plain = [
        *(values.get(name) for name in positional if name not in RECEIVERS),
        *(rest if type(rest) is tuple else ()),
    ]
    pairs = [*((name, values.get(name)) for name in named), *(others.items() if type(others) is dict else ())]
    return [("", value) for value in plain] + [(f"{name}=", value) for name, value in pairs]
