"""The server for the baseline. It instruments the sources once, and forks for each traced pytest session."""

from __future__ import annotations

import os
from typing import NoReturn

from polymut_guest.channel import Channel, Message
from polymut_guest.forks import HAS_FORK, Fork
from polymut_guest.instrumented_project import InstrumentedProject, instrument_project

from .item_runner import run_pytest
from .trace_plugin import TracePlugin


def serve(host: Channel) -> None:
    """Answers the host's requests until it closes the channel. Without `os.fork` it runs one session and exits."""
    setup = host.receive()
    if setup is None:
        return
    project, files = instrument_project(setup["files"])
    host.send({"files": files, "has_fork": HAS_FORK})
    if not HAS_FORK and (request := host.receive()):
        trace(host, setup, request["start"], project)
    session: Fork | None = None
    while request := host.receive():
        if request["start"]:
            if session:
                session.end()
            session = Fork()
            if session.is_child:
                host.close()
                trace(session.channel, setup, request["start"], project)
        elif session:
            session.channel.send({})
        host.send_line((session.read_reply(request["seconds"]) if session else None) or b'{"event": "stopped"}\n')
    if session:
        session.end()
    os._exit(0)


def trace(channel: Channel, setup: Message, options: Message, project: InstrumentedProject) -> NoReturn:
    """Runs one session in this process, and exits."""
    tracer = TracePlugin(channel, setup, options, project)
    tracer.finish(run_pytest(setup["arguments"], tracer))
    os._exit(0)
