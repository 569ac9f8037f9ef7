"""Streams, events and graphs. Work is done only when something waits for it."""

import time
from importlib import import_module

from cupy.cuda import memory, nvrtc, runtime

__all__ = ["memory", "nvrtc", "runtime"]


def __getattr__(name):
    if name != "cublas":
        raise AttributeError(name)
    return import_module("cupy.cuda.cublas")


class Device:
    def __init__(self):
        self._card = runtime._cards()[0]
        self.compute_capability = self._card["capability"]
        self.attributes = {
            "L2CacheSize": self._card["l2"],
            "MultiProcessorCount": self._card["multiprocessors"],
            "MaxSharedMemoryPerBlockOptin": self._card["shared"],
        }


class Graph:
    def __init__(self, work):
        self._work = work

    def upload(self, stream):
        pass

    def launch(self, stream):
        for each in self._work:
            stream._queue(each)


class Stream:
    def __init__(self, non_blocking=False):
        self.ptr = id(self)
        self._waiting, self._captured = [], None

    def use(self):
        global _current
        _current = self
        return self

    def __enter__(self):
        _entered.append(self)
        return self.use()

    def __exit__(self, *error):
        """As in CuPy, this forgets any `use()` from before."""
        _entered.pop()
        _entered[-1].use()

    def _queue(self, work):
        assert self is not _default, "the default stream is not ordered with a non-blocking one"
        (self._waiting if self._captured is None else self._captured).append(work)

    def _transfer(self, work):
        if self._captured is not None:
            raise RuntimeError("the current stream is capturing, so transfers are disallowed")
        self._queue(work)

    def synchronize(self):
        if self._captured is not None:
            raise runtime.CUDARuntimeError("cudaErrorStreamCaptureUnsupported")
        waiting, self._waiting = self._waiting, []
        for work in waiting:
            work()

    def begin_capture(self):
        self._captured = []

    def end_capture(self):
        graph, self._captured = Graph(self._captured), None
        return graph


_current = _default = Stream()
_entered = [_default]


def get_current_stream():
    return _current


class Event:
    def record(self):
        self._stream, self._seconds = _current, None
        _current._queue(lambda: setattr(self, "_seconds", time.perf_counter()))

    def synchronize(self):
        self._stream.synchronize()


def get_elapsed_time(start_event, end_event):
    return 1e3 * (end_event._seconds - start_event._seconds)


def alloc_pinned_memory(size):
    return bytearray(1 << (size - 1).bit_length())  # CuPy's pool rounds up in this way.
