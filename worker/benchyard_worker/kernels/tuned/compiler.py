"""How tuned kernels are compiled, for which CPU, and where the machine code is cached."""

import fcntl
import hashlib
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import llvmlite
import numba
import numpy as np
import platformdirs
from llvmlite import binding
from numba.core.caching import FunctionCache
from numba.core.ccallback import CFunc
from numba.core.codegen import get_host_cpu_features
from numba.core.runtime import rtsys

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
TARGET_DETAILS: dict[str, str | None] = {"target": CPU_NAME, "vectors": f"{8 * VECTOR_BYTES}-bit"}


def _cache_folder() -> Path:
    # numba notices a change in a kernel's own file, but not in the helpers compiled into it, so
    # after an upgrade it could go on measuring old code. The folder's name therefore hashes every
    # kernel source. It also hashes the CPU, because different machines may share one home
    # directory, and the compiler's versions and settings, most of which numba ignores too.
    versions = [package.__version__ for package in (numba, llvmlite, np)]
    names = (name for name in os.environ if name.startswith("NUMBA_") and "CACHE" not in name)
    settings = sorted((name, os.environ[name]) for name in names)
    digest = hashlib.sha256(repr((CPU_NAME, sorted(CPU_FEATURES), versions, settings)).encode())
    for source in sorted(Path(__file__).parent.parent.rglob("*.py")):
        digest.update(source.read_bytes())
    base = numba.config.CACHE_DIR or platformdirs.user_cache_path("benchyard") / "kernels"
    return Path(base) / digest.hexdigest()[:16]


_CACHE_FOLDER = str(_cache_folder())
# Kernels allocate nothing, so they do without reference counting and its atomic instructions.
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


class _QuickCache(FunctionCache):  # type: ignore[misc]
    """Loads machine code without first setting the compiler up, as numba's own cache does.

    That set-up imports scipy and all of numba's typing rules, which is half of a measuring
    process's start. If the code is not in the cache, the compiler sets itself up.
    """

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)  # Compiled code may link to numba's runtime.
        context.refresh = lambda: None
        try:
            with self._locked(fcntl.LOCK_SH):
                return super().load_overload(signature, context)
        finally:
            del context.refresh

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with self._locked(fcntl.LOCK_EX):
            super().save_overload(signature, compiled)

    @contextmanager
    def _locked(self, mode: int) -> Iterator[None]:
        """Both sides of a pair compile at once, and numba lists a file before it writes it.

        Without the lock, two signatures could share a file, or a side could load an outdated one.
        """
        (folder := Path(self.cache_path)).mkdir(parents=True, exist_ok=True)
        with (folder / "lock").open("a+") as lock:
            with suppress(OSError):  # Some network file systems have no locks.
                fcntl.flock(lock, mode)
            yield


def _cached(compiled: Any, function: Callable[..., Any]) -> Any:
    numba.config.CACHE_DIR = _CACHE_FOLDER  # numba resets it whenever it rereads its settings.
    compiled._cache = _QuickCache(function)  # As `enable_caching` does with numba's own class.
    return compiled


def kernel(function: F) -> F:
    """Compile a function that is called from Python, and cache it on disk."""
    return cast("F", _cached(numba.njit(**_OPTIONS)(function), function))


def inlined(function: F) -> F:
    """Compile a helper into each of its callers, where constant arguments fold away."""
    return cast("F", numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function))


def c_function(function: Callable[..., None], arguments: Sequence[Any]) -> Any:
    """Compile for these numba types, and cache on disk. Call the result through its `address`."""
    options = {"error_model": "numpy", "_nrt": False}
    compiled = _cached(CFunc(function, (tuple(arguments), numba.void), {}, options), function)
    compiled.compile()
    return compiled


def intrinsic(typer: Callable[..., Any]) -> Callable[..., Any]:
    """Define an operation in LLVM IR. See `numba.extending.intrinsic`."""
    return cast("Callable[..., Any]", numba.extending.intrinsic(prefer_literal=True)(typer))
