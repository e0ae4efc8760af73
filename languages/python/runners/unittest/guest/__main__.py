"""Starts the trace server, the fork servers or a run of the plain engine for unittest."""

import sys

from polymut_guest import launcher, stack_depth

if __name__ == "__main__":
    if sys.argv[1] in ("collect", "run"):
        from . import plain_run

        sys.exit(plain_run.run(sys.argv[2:], sys.argv[1] == "collect", stack_depth.depth()))
    launcher.serve("polymut_unittest.sessions", stack_depth.depth())
