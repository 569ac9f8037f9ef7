"""The reference formulas for the checks, on scalars or arrays. No backend runs this code."""

from collections.abc import Callable
from typing import Any

FORMULAS: dict[str, Callable[..., Any]] = {
    "copy": lambda s, a, **_: a,
    "mul": lambda s, c, **_: s * c,
    "add": lambda s, a, b, **_: a + b,
    "triad": lambda s, b, c, **_: b + s * c,
    "nstream": lambda s, a, b, c: a + (b + s * c),
}
