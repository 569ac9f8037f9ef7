"""Reads system files and tools. A missing file or tool gives no data, and never an error."""

import os
import subprocess
from pathlib import Path


def read_text(path: Path) -> str | None:
    """The text of a system file, or None if this system lacks it."""
    try:
        return path.read_text(errors="replace").strip()
    except OSError:
        return None


def command_fields(*command: str) -> dict[str, str]:
    """The `name: value` lines that a program such as lscpu prints. Empty if it cannot run."""
    try:
        output = subprocess.run(
            command, capture_output=True, text=True, timeout=10, env=os.environ | {"LC_ALL": "C"}
        ).stdout
    except (OSError, subprocess.TimeoutExpired):
        return {}
    return parse_fields(output)


def parse_fields(text: str) -> dict[str, str]:
    """Parse `name: value` lines. If a name repeats, its first value counts."""
    pairs = (line.partition(":") for line in reversed(text.splitlines()))
    return {name.strip(): value.strip() for name, _, value in pairs}
