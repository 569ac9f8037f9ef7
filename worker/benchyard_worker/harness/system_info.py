"""Reads system files and tools. A missing file or tool gives no data, and never an error."""

import os
import subprocess
from pathlib import Path


def read_text(path: Path) -> str | None:
    """A system file, or None where this system lacks it."""
    try:
        return path.read_text(errors="replace").strip()
    except OSError:
        return None


def read_report(*command: str) -> dict[str, str]:
    """The `name: value` lines of a program such as lscpu; nothing if it cannot run."""
    try:
        output = subprocess.run(
            command, capture_output=True, text=True, timeout=10, env=os.environ | {"LC_ALL": "C"}
        ).stdout
    except (OSError, subprocess.TimeoutExpired):
        return {}
    return named_lines(output)


def named_lines(text: str) -> dict[str, str]:
    pairs = (line.partition(":") for line in reversed(text.splitlines()))
    return {name.strip(): value.strip() for name, _, value in pairs}
