"""Named lists of cases."""

from typing import Any, NamedTuple

from benchyard.core.cases import Case, expand_sweep
from benchyard.core.catalogue import WORKLOADS
from benchyard.core.errors import BadInput, quote

# The fully-connected layers of real networks, as batch, inputs and outputs.
NETWORK_SHAPES = {
    "MobileNet v1": [(12544, 27, 32), (12544, 32, 64), (196, 512, 512), (49, 1024, 1024)],
    "MobileNet v2": [(3136, 24, 144), (196, 576, 96), (49, 320, 1280), (1, 1280, 1000)],
    "MobileNet v3": [(1, 16, 8), (1, 576, 1024), (196, 112, 672), (1, 1280, 1001)],
    "ShuffleNet, SqueezeNet, Inception": [(784, 58, 58), (169, 512, 1000), (361, 768, 192)],
    "ResNet, VGG": [
        (3136, 576, 64),
        (49, 4608, 512),
        (12544, 147, 64),
        (196, 256, 1024),
        (784, 4608, 512),
    ],
    "ALBERT, MobileBERT, LLM": [
        (384, 384, 64),
        (384, 32, 384),
        (128, 1024, 4096),
        (128, 4096, 11008),
    ],
}


class Entry(NamedTuple):
    workload: str
    params: dict[str, Any]
    on_each_backend: bool = False  # Unless the submission names backends.


def _layer(shape: tuple[int, int, int]) -> Entry:
    return Entry("fully-connected", dict(zip(("batch", "inputs", "outputs"), shape, strict=True)))


SUITES: dict[str, list[Entry]] = {
    "quick": [Entry(name, {"processes": 1}) for name in WORKLOADS],
    "standard": [
        *(Entry(name, {}, on_each_backend=True) for name in WORKLOADS),
        Entry("rnn", {"cell": ["gru", "relu", "tanh"]}),
        *(_layer(shapes[0]) for shapes in NETWORK_SHAPES.values()),
        _layer((128, 1024, 4096)),
    ],
    "networks": [_layer(shape) for shapes in NETWORK_SHAPES.values() for shape in shapes],
    # From 12 KiB, which fits any L1, to whatever is beyond the node's caches.
    "memory": [
        Entry("stream", {"elements": [*(2**power for power in range(9, 25)), "auto"], "budget": 1})
    ],
}


def expand_suite(name: str, backends: str | list[str] = "auto") -> list[Case]:
    """With backends named, a workload that has none of them is left out."""
    if name not in SUITES:
        raise BadInput.at("suite", f"must be one of {', '.join(SUITES)}; got {quote(name)}")
    asked = [backends] if isinstance(backends, str) else backends
    known = sorted({"auto"}.union(*(WORKLOADS[entry.workload].backends for entry in SUITES[name])))
    if not asked or not set(asked) <= set(known):
        raise BadInput.at("backend", f"must be among {', '.join(known)}; got {quote(backends)}")
    cases = []
    for workload, params, on_each_backend in SUITES[name]:
        own = list(WORKLOADS[workload].backends)
        chosen = [backend for backend in asked if backend in ("auto", *own)]
        if chosen:
            cases += expand_sweep(
                workload, params, own if on_each_backend and asked == ["auto"] else chosen
            )
    return cases
