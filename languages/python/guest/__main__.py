"""Connects to the host, and traces the baseline or runs trials, as its one argument says."""

import sys

from . import link

if __name__ == "__main__":
    address = link.take_address()
    if sys.argv[1] == "trace":
        from . import tracing

        tracing.serve(link.connect(address))
    else:
        from . import parents

        parents.serve(address)
