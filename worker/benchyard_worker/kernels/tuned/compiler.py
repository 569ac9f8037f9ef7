"""How tuned kernels are compiled, for which CPU, and where the machine code is cached."""

import hashlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs
from llvmlite import binding
from numba.core.codegen import get_host_cpu_features

F = TypeVar("F", bound=Callable[..., Any])

CPU_NAME: str = numba.config.CPU_NAME or binding.get_host_cpu_name()
_features = numba.config.CPU_FEATURES
CPU_FEATURES = frozenset(
    feature[1:]
    for feature in (get_host_cpu_features() if _features is None else _features).split(",")
    if feature.startswith("+")
)
IS_X86: bool = binding.get_process_triple().startswith("x86_64")
IS_ARM: bool = binding.get_process_triple().startswith(("aarch64", "arm64"))
VECTOR_BYTES = 64 if "avx512f" in CPU_FEATURES else 32 if "avx" in CPU_FEATURES else 16
VECTOR_REGISTERS = 32 if IS_ARM or "avx512f" in CPU_FEATURES else 16
TARGET: dict[str, str | None] = {"target": CPU_NAME, "vectors": f"{8 * VECTOR_BYTES}-bit"}


def _cache_folder() -> Path:
    # numba notices a change only in a kernel's own file, not in the helpers compiled into it, so
    # an upgrade could go on measuring old code. Different CPUs that share a home get one each.
    fingerprint = hashlib.sha256(repr((CPU_NAME, sorted(CPU_FEATURES))).encode())
    for source in sorted(Path(__file__).parent.parent.rglob("*.py")):
        fingerprint.update(source.read_bytes())
    base = numba.config.CACHE_DIR or platformdirs.user_cache_path("benchyard") / "kernels"
    return Path(base) / fingerprint.hexdigest()[:16]


_CACHE_FOLDER = str(_cache_folder())
# Kernels allocate nothing, so they do without reference counting and its atomic instructions.
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


def kernel(function: F) -> F:
    """An entry point: called from Python, and cached on disk."""
    numba.config.CACHE_DIR = _CACHE_FOLDER  # numba resets it whenever it rereads its settings.
    return cast("F", numba.njit(cache=True, **_OPTIONS)(function))


def inlined(function: F) -> F:
    """A part of a kernel. Constant arguments fold away in each place that calls it."""
    return cast("F", numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function))


def c_function(function: Callable[..., None], arguments: Sequence[Any]) -> Any:
    """Compiled for these numba types, cached on disk, and callable through its `address`."""
    numba.config.CACHE_DIR = _CACHE_FOLDER
    options = {"error_model": "numpy", "_nrt": False}
    return numba.cfunc(numba.void(*arguments), cache=True, **options)(function)


def primitive(typer: Callable[..., Any]) -> Callable[..., Any]:
    """An operation written in LLVM IR, as `numba.extending.intrinsic` defines it."""
    return cast("Callable[..., Any]", numba.extending.intrinsic(prefer_literal=True)(typer))
