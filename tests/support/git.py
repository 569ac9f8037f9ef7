"""Runs git with a fixed author and date, and without the user's settings."""

import os
import subprocess

COMMITTED_AT = "2026-03-01T10:00:00+00:00"


def git(folder, *arguments):
    identity = ["-c", "user.name=Ada", "-c", "user.email=ada@example.org"]
    variables = os.environ | {"GIT_COMMITTER_DATE": COMMITTED_AT, "GIT_CONFIG_GLOBAL": os.devnull}
    command = ["git", "-C", folder, *identity, *arguments]
    return subprocess.check_output(command, text=True, env=variables).strip()
