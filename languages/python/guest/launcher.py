"""Connects to the host and starts a server: for the baseline if the argument is `trace`, and otherwise for trials."""

import importlib
import sys

from . import channel


def serve(framework: str, main_depth: int) -> None:
    """Serves the sessions of a framework, whose module has the functions `trace` and `serve`.

    Each runs a session as if from `main_depth`, which is that of a module that `python -m` runs.
    """
    address = channel.take_address()
    if sys.argv[1] == "trace":
        from .input_markers import InputMarkers

        markers = InputMarkers()
        markers.install()
        from . import trace_server

        trace = importlib.import_module(framework).trace
        trace_server.serve(channel.connect(address), markers, lambda tracer: trace(tracer, main_depth))
    else:
        from . import fork_server

        serve = importlib.import_module(framework).serve
        fork_server.serve(address, lambda server: serve(server, main_depth))
