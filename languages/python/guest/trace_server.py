"""The server for the baseline. It instruments the sources once, and forks for each traced session."""

from __future__ import annotations

import os
from typing import Callable, NoReturn

from .channel import Channel
from .django_databases import DATABASES
from .forks import HAS_FORK, Fork
from .framework import shut_down
from .input_markers import InputMarkers
from .instrumented_project import instrument_project
from .tracer import SessionTracer

# Runs the framework's session, has the tracer trace its suite, and returns the exit code.
Session = Callable[[SessionTracer], int]


def serve(host: Channel, markers: InputMarkers, run_session: Session) -> None:
    """Answers the host's requests until it closes the channel. Without `os.fork` it runs one session and exits."""
    setup = host.receive()
    if setup is None:
        return
    project, files = instrument_project(setup["files"])
    host.send({"files": files, "has_fork": HAS_FORK})
    if not HAS_FORK and (request := host.receive()):
        trace(run_session, SessionTracer(host, setup, request["start"], project, markers))
    session: Fork | None = None
    while request := host.receive():
        if request["start"]:
            if session:
                session.end()
            session = Fork()
            if session.is_child:
                host.close()
                trace(run_session, SessionTracer(session.channel, setup, request["start"], project, markers))
        elif session:
            session.channel.send({})
        event = session.read_reply(host, request["seconds"]) if session else None
        host.send_line(event or b'{"event": "stopped"}\n')
    if session:
        session.end()
    os._exit(0)


def trace(run_session: Session, tracer: SessionTracer) -> NoReturn:
    """Runs one session in this process, and exits."""
    exit_code = run_session(tracer)
    shut_down()
    DATABASES.drop_without_cleaner()
    tracer.finish(exit_code)
    os._exit(0)
