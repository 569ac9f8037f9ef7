"""The kernels' targets, and the groups of cases that they hold for.

A target is the least geometric mean of a peer's time over ours.
"""

from collections.abc import Sequence
from statistics import geometric_mean

from benchmarks.shapes import Params
from benchyard.core.catalogue import WORKLOADS
from benchyard.core.precisions import FULL_PRECISIONS

FLOAT32, UNSIGNED_ONNX = "our float32", "ONNX Runtime uint8"
LARGE_LAYER, COLD_ROW, LARGE_RNN = "compute-bound layer", "one cold row", "compute-bound rnn"

_MIN_LAYER_SIZE = 48  # A layer counts as compute-bound if all three sizes reach this.
_MIN_RNN_HIDDEN, _MIN_RNN_BATCH = 200, 16
_IN_FULL_PRECISION = {
    (LARGE_LAYER, "peak"): 0.93,
    ("fully-connected", "ONNX Runtime"): 1.1,
    ("fully-connected", "XNNPACK"): 1.25,
    ("fully-connected", "torch"): 2.0,
    ("im2col", "numpy"): 2.5,
    ("im2col", "torch"): 10.0,
    ("rnn", "torch"): 2.0,
    (LARGE_RNN, "peak"): 0.87,
    ("pi-lstm", "torch"): 30.0,
}
# Each is the target without native instructions for the precision, and with them.
_IN_16_BITS = {
    (LARGE_LAYER, FLOAT32): (0.9, 1.6),
    (LARGE_LAYER, "torch"): (2.0, 2.0),
    (COLD_ROW, FLOAT32): (1.7, 1.7),
}
_IN_8_BITS = {
    (LARGE_LAYER, FLOAT32): (1.5, 3.0),
    (LARGE_LAYER, "ONNX Runtime"): (2.0, 1.0),
    (LARGE_LAYER, UNSIGNED_ONNX): (2.0, 1.0),
    (COLD_ROW, FLOAT32): (3.0, 3.0),
}
_FLOORS = {(LARGE_LAYER, "peak"): 0.8}  # No single case may be under this.


def is_compute_bound(workload: str, params: Params) -> bool:
    sizes = WORKLOADS[workload].parameters().model_dump() | params
    if workload == "rnn":
        return bool(sizes["hidden"] >= _MIN_RNN_HIDDEN and sizes["batch"] >= _MIN_RNN_BATCH)
    names = ("batch", "inputs", "outputs")
    return workload == "fully-connected" and min(map(sizes.__getitem__, names)) >= _MIN_LAYER_SIZE


def groups_of(workload: str, params: Params) -> list[str]:
    if is_compute_bound(workload, params):
        return [workload, LARGE_RNN if workload == "rnn" else LARGE_LAYER]
    is_one_row = workload == "fully-connected" and params["batch"] == 1
    return [workload, COLD_ROW] if is_one_row and params.get("cache") != "warm" else [workload]


def is_native(dtype: str) -> bool:
    # Imported late, because a GPU machine has no numba.
    from benchyard_worker.kernels.tuned.gemm.arithmetic import ARITHMETIC

    return ARITHMETIC[dtype].is_native


def on_cpu(group: str, peer: str, dtype: str) -> float | None:
    """The target for this machine's instructions, if there is one."""
    if dtype in FULL_PRECISIONS:
        return _IN_FULL_PRECISION.get((group, peer))
    both = (_IN_8_BITS if dtype == "int8" else _IN_16_BITS).get((group, peer))
    return both[is_native(dtype)] if both else None


def summary(
    group: str, peer: str, precision: str, ratios: Sequence[float], target: float | None
) -> str:
    mean = geometric_mean(ratios)
    spread = f"({min(ratios):.2f}–{max(ratios):.2f}, {len(ratios)} cases)"
    verdict = f"{'≥' if mean >= target else 'MISSED'} {target}" if target else ""
    if target and (floor := _FLOORS.get((group, peer))):
        verdict += f", each {'≥' if min(ratios) >= floor else 'MISSED'} {floor}"
    return f"{group:21}{peer:20}{precision:9}{mean:7.2f}× {spread:28}{verdict}"
