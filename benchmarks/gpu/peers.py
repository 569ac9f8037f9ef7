"""torch on the same GPU and stream, at the same precision and in the same cache state."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from typing import Any

import torch

from benchmarks.gpu.timing import TIMED, Comparison, Timer
from benchmarks.peers import torch_pi_epoch
from benchyard.core.cases import Case
from benchyard.core.workload import TORCH
from benchyard_worker.kernels.benchmark import Staged, prepare_case, run_untimed
from benchyard_worker.kernels.checks import worst_of
from benchyard_worker.kernels.memory import round_up
from benchyard_worker.kernels.torch_device import TorchDevice

IN_A_GRAPH = "torch in a graph"
# A graph cannot hold a call for each copy of a tiny layer. torch then runs from the cache.
_MAX_COPIES = 4096


def describe() -> str:
    cudnn = torch.backends.cudnn.version()
    return f"torch {torch.__version__}, CUDA {torch.version.cuda}, cuDNN {cudnn}"


def torch_sides(comparison: Comparison, case: Case, benchmark: Any) -> dict[str, Timer]:
    """The torch backend as a job times it, and the same calls replayed from a CUDA graph."""
    team, workload = comparison.device.team, case.workload.name
    if workload == "pi-lstm":  # It has no torch backend.
        TorchDevice(team)  # This selects the team's stream and precision.
        with torch.device("cuda"):
            epochs = torch_pi_epoch(benchmark.examples, case.params.dtype)
        graphed = _graphed(comparison, lambda calls: nullcontext(partial(epochs, calls)), 1)
        return {TORCH: comparison.timer(epochs), IN_A_GRAPH: graphed}
    peer: Any = prepare_case(replace(case, backend=TORCH, asks_for_gpu=True), team)
    timed, calls_in_graph = TIMED.get(workload, workload), 8 if workload == "im2col" else 1
    if workload == "fully-connected":
        calls_in_graph = min(_MAX_COPIES, round_up(64, len(peer.layer.copies)))
    sides = {TORCH: comparison.ours(peer, timed)}
    with comparison.attempt("torch's check"):
        for name in (name for group in peer.groups for name in group):
            run_untimed(peer.staged(name, 1))
        if not (check := worst_of(peer.check().values())).passed:
            raise AssertionError(check.problem)
    return sides | {IN_A_GRAPH: _graphed(comparison, partial(peer.staged, timed), calls_in_graph)}


def _graphed(comparison: Comparison, staged: Callable[[int], Staged], calls_in_graph: int) -> Timer:
    """Ours is replayed from graphs too, so this side leaves Python out for both."""
    run_untimed(staged(1))
    graph = torch.cuda.CUDAGraph()
    # autograd remembers the stream of earlier passes, so the capture must use the same one.
    with staged(calls_in_graph) as run, torch.cuda.graph(graph, stream=torch.cuda.current_stream()):
        run()

    def replay(replays: int) -> None:
        for _ in range(replays):
            graph.replay()

    def seconds(calls: int) -> float:
        replays = -(-calls // calls_in_graph)
        return comparison.timer(replay)(replays) * calls / (replays * calls_in_graph)

    return seconds
