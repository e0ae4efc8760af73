"""The part of polymut that runs inside the tests' process and that all test runners share."""
