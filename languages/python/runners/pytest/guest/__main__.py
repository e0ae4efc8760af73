"""Starts the trace server or the fork servers for pytest."""

from polymut_guest import launcher, stack_depth

if __name__ == "__main__":
    launcher.serve("polymut_pytest.plugins", stack_depth.depth())
