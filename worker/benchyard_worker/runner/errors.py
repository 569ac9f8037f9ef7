"""Outcomes that need no traceback."""


class Failed(Exception):
    """The message is a whole sentence for the user."""


class Skipped(Exception):
    """The benchmark asked not to be run. The message is its reason."""
