"""The part of polymut that runs inside unittest, and inside Django's test command, which builds on unittest."""
