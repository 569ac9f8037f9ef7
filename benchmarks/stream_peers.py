"""The peers of the STREAM kernels: plain C loops and likwid-bench."""

import ctypes
import os
import re
import subprocess
from pathlib import Path

from benchyard.core.precisions import PRECISIONS
from benchyard_worker.kernels.stream.arrays import Arrays
from benchyard_worker.kernels.tuned.compiler import CPU_FEATURES

C_FORMS = ("forked", "resident")


class CLoops:
    """Runs on Benchyard's own arrays, so that pages and alignment are the same for both."""

    def __init__(self, dtype: str, cpus: list[int | None], folder: Path) -> None:
        real = PRECISIONS[dtype].c_type
        self._real = getattr(ctypes, f"c_{real}")
        library, source = folder / "loops.so", Path(__file__).with_name("stream_loops.c")
        flags = ["-O3", "-march=native", "-fopenmp", "-shared", "-fPIC", f"-DREAL={real}"]
        subprocess.run(["gcc", *flags, source, "-o", library], check=True)
        os.environ["GOMP_CPU_AFFINITY"] = " ".join(map(str, cpus))
        self._library = ctypes.CDLL(str(library))

    def seconds(self, name: str, form: str, arrays: Arrays, calls: int) -> float:
        function = getattr(self._library, f"{name}_{form}")
        function.restype = ctypes.c_double
        pointers = [ctypes.c_void_p(arrays.whole[array].ctypes.data) for array in "abc"]
        sizes = ctypes.c_long(arrays.length), ctypes.c_long(calls), arrays.team.size
        return float(function(*pointers, self._real(arrays.scalar), *sizes))


def likwid_kernels(name: str, dtype: str) -> list[str]:
    """likwid's streaming-store kernels with the same memory traffic. It has no mul or add."""
    family = {"copy": "copy", "mul": "copy", "add": "stream", "triad": "stream"}.get(name)
    if family is None:
        return []
    prefix = "stream_sp" if (family, dtype) == ("stream", "float32") else family
    sets = {"sse": "sse2", "avx": "avx", "avx512": "avx512f"}
    suffixes = [suffix for suffix, feature in sets.items() if feature in CPU_FEATURES]
    if family == "stream" and "fma" in CPU_FEATURES:
        suffixes.append("avx_fma")
    return [f"{prefix}_mem_{suffix}" for suffix in suffixes]


def likwid_rate(kernel: str, footprint: int, cpus: list[int | None], calls: int) -> float:
    """Bytes per second, as the mean of `calls` passes."""
    command = ["taskset", "-c", ",".join(map(str, cpus)), "likwid-bench", "-t", kernel]
    command += ["-w", f"N:{footprint // 1000}kB:{len(cpus)}", "-i", str(calls)]
    # numpy asks for huge pages, so likwid gets them too.
    environment = os.environ | {"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1"}
    output = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    return float(re.findall(r"MByte/s:\s+([\d.]+)", output.stdout)[0]) * 1e6
