"""The benchmark. `python3 -m benches --help` says how to run it."""
