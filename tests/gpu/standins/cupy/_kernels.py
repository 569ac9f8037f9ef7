"""Compiles CUDA source with g++, and runs it block by block. See _device.h and _grid.cpp."""

import ctypes
import hashlib
import os
import re
import subprocess
from functools import cache
from pathlib import Path

import numpy as np
from _machine import machine

from cupy._arrays import ndarray
from cupy.cuda import Device, get_current_stream, runtime

_HERE = Path(__file__).parent
# A misaligned access stops the process, as it would stop a kernel.
_FLAGS = (
    "-std=c++17 -O1 -w -pipe -shared -fPIC -fno-strict-aliasing -fno-gnu-unique -U_FORTIFY_SOURCE"
)
_TRAPS = "-fsanitize=alignment,signed-integer-overflow -fsanitize-undefined-trap-on-error"
only_ends = False  # Run only the first and the last two blocks, for grids of billions of elements.
asked = {}  # For each source, the kernels that were taken from it.


@cache
def _compiler_version():
    return subprocess.check_output(["g++", "--version"])


def _build(source, flags):
    """Compile and load a library. It is kept, for other processes and for later runs."""
    folder = Path(os.environ["STAND_IN_BUILD_CACHE"])
    inputs = repr((source, flags, _compiler_version())).encode()
    library = folder / f"{hashlib.sha256(inputs).hexdigest()[:32]}.so"
    if not library.exists():
        folder.mkdir(exist_ok=True)
        unfinished = library.with_suffix(f".{os.getpid()}")
        command = ["g++", *flags.split(), "-xc++", "-", "-o", unfinished]
        done = subprocess.run(command, input=source, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        unfinished.replace(library)
    return ctypes.CDLL(str(library), os.RTLD_LOCAL)


@cache
def _grid():
    return _build((_HERE / "_grid.cpp").read_text(), _FLAGS)


@cache
def _library(code, names):
    entries = "".join(f"ENTRY({name})\n" for name in names)
    code = re.sub(r"extern __shared__ (\w+) (\w+)\[\]", r"\1* \2 = (\1*)place.shared", code)
    code = re.sub(
        r'asm\("cvt.rn.f16.f32 .*\((\w+)\) : .*\((\w+)\)\)', r"\1 = cvt_rn_f16_f32(\2)", code
    )
    source = f"{(_HERE / '_device.h').read_text()}\n{code}\n{entries}"
    return _build(source, f"{_FLAGS} {_TRAPS} -nodefaultlibs -lm")


class RawKernel:
    max_dynamic_shared_size_bytes = 48 * 1024

    def __init__(self, code, name):
        self.code, self.name = code, name

    def __call__(self, grid, block, args, shared_mem=0):
        (blocks,), (threads,) = grid, block
        library = _library(self.code, tuple(sorted(asked[self.code])))
        if not (0 < blocks < 2**31 and 0 < threads <= 1024):
            raise runtime.CUDARuntimeError("cudaErrorInvalidConfiguration")
        limit = Device().attributes["MaxSharedMemoryPerBlockOptin"]
        if not shared_mem <= self.max_dynamic_shared_size_bytes <= limit:
            raise runtime.CUDARuntimeError("cudaErrorInvalidValue")
        values = [_as_bytes(each) for each in args]
        sizes = (ctypes.c_int * 32)()
        count = library[f"sizes_of_{self.name}"](sizes)
        assert list(map(len, values)) == sizes[:count], f"{self.name} takes other arguments"
        get_current_stream()._queue(
            lambda: self._run(library, blocks, threads, shared_mem, values, args)
        )

    def _run(self, library, blocks, threads, shared_bytes, values, kept_alive):
        if error := Device()._card.get("kernel_error") or machine().get("kernel_error"):
            raise runtime.CUDARuntimeError(error)
        spans = [(0, 1), (blocks - 2, blocks)] if only_ends and blocks > 3 else [(0, blocks)]
        pointers = (ctypes.c_char_p * len(values))(*values)
        entry = library[f"run_{self.name}"]
        resident = Device().attributes["MultiProcessorCount"] if shared_bytes else 1
        sizes = (blocks, threads, resident, shared_bytes)
        # CuPy compiles with -ftz=true, which affects only float32.
        flushes = self.code.startswith("typedef float real;")
        for span in spans:
            _grid().flush_subnormals(flushes)
            status = _grid().run_blocks(entry, library.place, pointers, *sizes, *span)
            _grid().flush_subnormals(False)
            assert status != 1, f"not every thread of {self.name} reached a barrier"
            assert status != 2, f"a block of {self.name} waits for one that is not resident"


def _as_bytes(argument):
    if argument is None or isinstance(argument, ndarray):
        return np.uint64(0 if argument is None else argument.data.ptr).tobytes()
    if not isinstance(argument, np.generic | np.ndarray) or argument.size != 1:
        raise TypeError(f"{argument!r} has no certain type in a kernel")
    return argument.tobytes()


class RawModule:
    def __init__(self, *, code, options):
        Device()
        self.code, self.options = code, options

    def get_function(self, name):
        asked.setdefault(self.code, set()).add(name)
        return RawKernel(self.code, name)
