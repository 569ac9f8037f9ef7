"""Runs a repository's build and benchmarks, inside the sandbox if there is one.

It may run in the repository's own interpreter, where Benchyard is not installed. So it imports
only the standard library, imports its own modules relatively, and works from Python 3.8 on.
"""
