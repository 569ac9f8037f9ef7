"""Finds the folders frontend/ and migrations/, which are not Python packages."""

from pathlib import Path
from typing import Literal


def asset_folder(name: Literal["frontend", "migrations"]) -> Path:
    """A wheel has them inside this package; a checkout has them at its top."""
    package = Path(__file__).parents[1]
    return package / name if (package / name).is_dir() else package.parent.parent / name
