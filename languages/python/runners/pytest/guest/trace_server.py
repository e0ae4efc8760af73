"""The server for the baseline. It instruments the sources once, and forks for each traced pytest session."""

from __future__ import annotations

import os
from typing import NoReturn

from polymut_guest.channel import Channel
from polymut_guest.forks import HAS_FORK, Fork
from polymut_guest.input_markers import InputMarkers
from polymut_guest.instrumented_project import instrument_project

from .session import run_pytest, shut_down
from .trace_plugin import TracePlugin


def serve(host: Channel, markers: InputMarkers) -> None:
    """Answers the host's requests until it closes the channel. Without `os.fork` it runs one session and exits."""
    setup = host.receive()
    if setup is None:
        return
    project, files = instrument_project(setup["files"])
    host.send({"files": files, "has_fork": HAS_FORK})
    if not HAS_FORK and (request := host.receive()):
        trace(TracePlugin(host, setup, request["start"], project, markers))
    session: Fork | None = None
    while request := host.receive():
        if request["start"]:
            if session:
                session.end()
            session = Fork()
            if session.is_child:
                host.close()
                trace(TracePlugin(session.channel, setup, request["start"], project, markers))
        elif session:
            session.channel.send({})
        event = session.read_reply(host, request["seconds"]) if session else None
        host.send_line(event or b'{"event": "stopped"}\n')
    if session:
        session.end()
    os._exit(0)


def trace(tracer: TracePlugin) -> NoReturn:
    """Runs one session in this process, and exits."""
    exit_code = run_pytest(tracer.setup["arguments"], tracer)
    shut_down()
    tracer.finish(exit_code)
    os._exit(0)
