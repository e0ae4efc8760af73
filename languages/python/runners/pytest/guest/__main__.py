"""Connects to the host and starts a server: for the baseline if the argument is `trace`, and otherwise for trials."""

import sys

from polymut_guest import channel

if __name__ == "__main__":
    address = channel.take_address()
    if sys.argv[1] == "trace":
        from polymut_guest.input_markers import InputMarkers

        markers = InputMarkers()
        markers.install()
        from . import trace_server

        trace_server.serve(channel.connect(address), markers)
    else:
        from . import fork_server

        fork_server.serve(address)
