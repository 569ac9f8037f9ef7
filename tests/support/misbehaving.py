"""Builds that misbehave, and the processes that they leave."""

import uuid
from contextlib import suppress

import psutil

from tests.support.repos import REPORTS_COST


def building_with(script):
    return REPORTS_COST.replace('"test ! -e broken"', f"'''{script}'''")


def sleep_command():
    """Its odd duration identifies the processes that run it."""
    return f"sleep 90.{uuid.uuid4().int % 10**12}"


def running(command):
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            found += [process] if process.cmdline() == command.split() else []
    return found
