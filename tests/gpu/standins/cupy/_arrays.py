"""Device arrays. Each allocation lies between guards, which read as NaN and must survive."""

import bisect
import math
import mmap
import weakref
from types import SimpleNamespace

import numpy as np

from cupy.cuda import Device, get_current_stream
from cupy.cuda.memory import OutOfMemoryError

_GUARD_BYTES = 4096
_MAP_NORESERVE = 0x4000
_POISONED_UP_TO = 2**26  # The pages of larger allocations are made only when they are touched.
allocations = weakref.WeakValueDictionary()  # By their first address.
_starts = []  # The first addresses of all allocations so far, freed ones too, in order.
overruns = []


def _check_guards(raw):
    if not (raw[:_GUARD_BYTES] == 255).all() or not (raw[-_GUARD_BYTES:] == 255).all():
        overruns.append(f"written outside an allocation of {len(raw) - 2 * _GUARD_BYTES} bytes")


class _Allocation:
    def __init__(self, size):
        if size > Device()._card["memory"] - Device()._card["used"]:
            raise OutOfMemoryError(size, 0)
        pages = mmap.mmap(-1, size + 2 * _GUARD_BYTES, mmap.MAP_PRIVATE | _MAP_NORESERVE)
        self.raw = np.frombuffer(pages, np.uint8)
        self.bytes = self.raw[_GUARD_BYTES:-_GUARD_BYTES]
        self.raw[:_GUARD_BYTES] = self.raw[-_GUARD_BYTES:] = 255
        if size <= _POISONED_UP_TO:
            self.bytes[:] = 255
        start = self.raw.ctypes.data + _GUARD_BYTES
        allocations[start] = self
        index = bisect.bisect_left(_starts, start)
        if _starts[index : index + 1] != [start]:
            _starts.insert(index, start)
        weakref.finalize(self, _check_guards, self.raw)


def take_overruns():
    for allocation in list(allocations.values()):
        _check_guards(allocation.raw)
    found, overruns[:] = list(overruns), []
    return found


def memory_from(address):
    """The bytes from this address to the end of the allocation that it points into."""
    for index in reversed(range(bisect.bisect(_starts, address))):
        start = _starts[index]
        if allocation := allocations.get(start):
            if address < start + len(allocation.bytes):
                return allocation.bytes[address - start :]
            break
    raise ValueError(f"{address:#x} is not device memory")


class ndarray:
    __array_ufunc__ = None  # No arithmetic with the host's arrays.

    def __init__(self, values, allocation):
        self._values, self._allocation = values, allocation
        for name in ("shape", "strides", "dtype", "ndim", "size", "itemsize", "nbytes", "flags"):
            setattr(self, name, getattr(values, name))

    @property
    def data(self):
        return SimpleNamespace(ptr=self._values.ctypes.data)

    @property
    def T(self):
        return self._view(self._values.T)

    def _view(self, values):
        return ndarray(values, self._allocation)

    def __array__(self, dtype=None, copy=None):
        raise TypeError("Implicit conversion to a NumPy array is not allowed.")

    def __len__(self):
        return len(self._values)

    def __iter__(self):
        return (self[index] for index in range(len(self)))

    def __float__(self):
        return float(self.get())

    def __getitem__(self, index):
        parts = index if isinstance(index, tuple) else (index,)
        assert all(part in (None, ...) or isinstance(part, int | slice) for part in parts)
        return self._view(self._values[parts if ... in parts else (*parts, ...)])

    def __setitem__(self, index, value):
        target = self[index]
        if isinstance(value, ndarray):
            get_current_stream()._queue(lambda: np.copyto(target._values, value._values))
        else:
            target.fill(value)

    def fill(self, value):
        if np.ndim(value):
            raise ValueError("non-scalar numpy.ndarray cannot be used for fill")
        get_current_stream()._queue(lambda: self._values.fill(value))

    def reshape(self, *shape, copy=None):
        return self._view(self._values.reshape(*shape, copy=False))

    def view(self, dtype):
        return self._view(self._values.view(dtype))

    def ravel(self):
        assert self.flags.c_contiguous
        return self.reshape(-1)

    def copy(self):
        twin = empty(self.shape, self.dtype)
        twin[...] = self
        return twin

    def _match(self, host):
        if not isinstance(host, np.ndarray) or host.dtype != self.dtype:
            raise TypeError("only a numpy.ndarray of the same type can be copied")
        if host.shape != self.shape:
            raise ValueError("Shape mismatch.")

    def get(self, out=None, blocking=True):
        out = np.empty(self.shape, self.dtype) if out is None else out
        self._match(out)
        stream = get_current_stream()
        with stream:  # CuPy does this for an array that is not contiguous.
            stream._transfer(lambda: np.copyto(out, self._values))
        if blocking:
            stream.synchronize()
        return out

    def set(self, arr):
        self._match(arr)
        if not self.flags.c_contiguous:
            raise RuntimeError("Cannot set to non-contiguous array")
        staged = arr.copy()
        get_current_stream()._transfer(lambda: np.copyto(self._values, staged))


def empty(shape, dtype):
    assert get_current_stream()._captured is None, "an allocation during a capture"
    shape = shape if isinstance(shape, tuple) else (shape,)
    allocation = _Allocation(math.prod(shape) * np.dtype(dtype).itemsize)
    return ndarray(allocation.bytes.view(dtype).reshape(shape), allocation)


def zeros(shape, dtype):
    array = empty(shape, dtype)
    if array.nbytes <= _POISONED_UP_TO:
        array.fill(0)
    return array


def asarray(a):
    array = empty(a.shape, a.dtype)
    array.set(a)
    return array
