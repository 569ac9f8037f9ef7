"""What a repository's code may see. With `--local` that is all that the user sees."""

import os
from collections.abc import Sequence
from pathlib import Path

from benchyard.core.git_command import LOCATION_VARIABLES
from benchyard_worker.agent.repos.build_cache import Slot

# The first would put the same code on both sides' paths, and the second slows every start down.
_DROPPED = ("PYTHONPATH", "PYTHONDONTWRITEBYTECODE", *LOCATION_VARIABLES)


class Confinement:
    """No confinement. The sandbox overrides these methods."""

    is_sandbox = False

    def environment(self, slot: Slot) -> dict[str, str]:
        """It lacks Benchyard's settings, which include tokens."""
        return {
            name: value
            for name, value in os.environ.items()
            if name not in _DROPPED and not name.upper().startswith("BENCHYARD_")
        } | {"TMPDIR": str(slot.scratch)}

    def wrap(
        self, command: Sequence[str], slot: Slot, readable: Sequence[Path], is_build: bool
    ) -> list[str]:
        """The command that runs `command`, with access to the slot and to `readable`."""
        return list(command)
