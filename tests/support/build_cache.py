"""Keeps what compilers made for the tests, for other processes and for later runs."""

import hashlib
from pathlib import Path

FOLDER = Path(__file__).parents[2] / ".build_cache"


def cache_path(*inputs):
    """The path for one result. `inputs` must be everything that the result depends on."""
    FOLDER.mkdir(exist_ok=True)
    return FOLDER / hashlib.sha256(repr(inputs).encode()).hexdigest()[:32]
