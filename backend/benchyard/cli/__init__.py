"""The command line.

`main` imports only the module of the command that runs. That module is also imported for the
command's `--help`, so the few parts that are slow to load are imported where they are called: the
HTTP client, numpy, the database, the server and the worker.
"""
