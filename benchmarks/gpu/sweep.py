"""Tries other values for each field of `Tuning`, one at a time, against the current values."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import median
from typing import Any

from benchmarks.gpu.timing import TIMED, Comparison, case_label, ratio
from benchmarks.shapes import Params
from benchyard.core.precisions import LOW_PRECISIONS
from benchyard.core.unit_formatting import format_seconds

Choices = dict[str, list[Any]]

_TRIAD: Choices = {"stream_threads": [128, 256, 512, 1024], "stream_vectors": [1, 2, 4]}
_DOT: Choices = {"dot_vectors": [1, 2, 4, 8], "dot_threads_per_multiprocessor": [1024, 2048, 8192]}
_GEMM: Choices = {"product_candidates": [1, 8, 32], "graphs": [True, False]}
_IM2COL: Choices = {"im2col_threads": [128, 256, 512], "im2col_elements": [4, 8, 18, 36]}
_LOOPS: Choices = {
    "loop_threads": [128, 256],
    "loop_register_bytes": [0, 128, 512],
    "loop_clusters": [True, False],
    "loop_columns_per_thread": [1, 2, 4],
}
_LAYERS = [(196, 512, 512), (1, 1280, 1000), (12544, 32, 64), (49, 4608, 512), (128, 4096, 11008)]
_NETWORKS = [
    ("lstm", 32, 1),
    ("lstm", 128, 8),
    ("lstm", 256, 32),
    ("tanh", 256, 32),
    ("tanh", 512, 64),
]
SWEEPS: list[tuple[str, Params, Choices]] = [
    ("stream", {"elements": 2**26, "kernels": "triad"}, _TRIAD),
    ("stream", {"elements": 2**26, "kernels": "dot"}, _DOT),
    *(
        ("fully-connected", {"batch": batch, "inputs": inputs, "outputs": outputs}, _GEMM)
        for batch, inputs, outputs in _LAYERS
    ),
    *(("fully-connected", {"dtype": dtype}, _GEMM) for dtype in LOW_PRECISIONS),
    *(("peak", {"dtype": dtype}, {"product_candidates": [1, 32]}) for dtype in LOW_PRECISIONS),
    ("im2col", {}, _IM2COL),
    ("im2col", {"channels": 64, "height": 56, "width": 56, "kernel": 1, "padding": 0}, _IM2COL),
    ("im2col", {"channels": 256, "height": 14, "width": 14}, _IM2COL),
    *(
        ("rnn", {"cell": cell, "inputs": hidden, "hidden": hidden, "batch": batch}, _LOOPS)
        for cell, hidden, batch in _NETWORKS
    ),
    *(
        ("rnn", {"inputs": 128, "hidden": 128, "batch": batch}, {"loop_register_bytes": [0]})
        for batch in (256, 1024)
    ),
]


def _run(comparison: Comparison, workload: str, params: Params, choices: Choices) -> None:
    tunings = {"now": comparison.tuning}
    for name, values in choices.items():
        others = (value for value in values if value != getattr(comparison.tuning, name))
        tunings |= {f"{name}={v:d}": replace(comparison.tuning, **{name: v}) for v in others}
    timed = params.get("kernels") or TIMED.get(workload, workload)
    times = comparison.times(
        {
            label: comparison.ours(comparison.prepare(workload, params, tuning)[1], timed)
            for label, tuning in tunings.items()
        }
    )
    now = times.pop("now")
    gains = (f"{label} {ratio(now, seconds):.3f}×" for label, seconds in times.items())
    print(case_label(workload, params), format_seconds(median(now)), *gains, sep="  ", flush=True)


def sweep(comparison: Comparison, workloads: Sequence[str]) -> bool:
    print("Above 1× is faster. Try it with --set, and keep it in kernels/cuda/tuning.py.")
    for workload, params, choices in SWEEPS:
        if workload in workloads:
            with comparison.attempt(case_label(workload, params)):
                _run(comparison, workload, params, choices)
    return not comparison.has_failed
