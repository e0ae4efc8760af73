"""Hands the suite of the project's test command to the tracer or to a fork server."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .collected_suite import UnittestSuite
from .program import run_program

if TYPE_CHECKING:
    from polymut_guest.fork_server import ForkServer
    from polymut_guest.tracer import SessionTracer


def trace(tracer: SessionTracer, main_depth: int) -> int:
    def loop(suite: Any, result: Any, depth: int) -> None:
        tracer.run_suite(UnittestSuite(suite, result, depth, tracer.setup["tree"], is_traced=True))

    return run_program(tracer.setup["arguments"], loop, main_depth)


def serve(server: ForkServer, main_depth: int) -> int:
    def loop(suite: Any, result: Any, depth: int) -> None:
        collected = UnittestSuite(suite, result, depth, server.setup["tree"], is_traced=False)
        if any(case.has_failed_to_load() for case in collected.items):
            server.fail_collection()
        server.run_suite(collected)

    return run_program(server.setup["arguments"], loop, main_depth)
