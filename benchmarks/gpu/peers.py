"""torch on the same GPU and stream, at the same precision and in the same cache state."""

import itertools
from collections.abc import Callable
from functools import partial
from typing import Any

import torch

from benchmarks.gpu.timing import Comparison, Timer
from benchmarks.peers import torch_pi_epoch, torch_train_step
from benchyard.core.cases import Case
from benchyard_worker.kernels.memory import round_up

# A graph cannot hold a call for each copy of a tiny layer. torch then runs from the cache.
_MAX_COPIES = 4096


def describe() -> str:
    cudnn = torch.backends.cudnn.version()
    return f"torch {torch.__version__}, CUDA {torch.version.cuda}, cuDNN {cudnn}"


def torch_sides(comparison: Comparison, case: Case, benchmark: Any) -> dict[str, Timer]:
    team: Any = comparison.device.team
    torch.cuda.set_stream(torch.cuda.ExternalStream(team.stream.ptr))
    # cuDNN would use TF32 for float32 unless it is told not to.
    torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = case.params.uses_tf32
    call: Callable[[], object]
    calls_in_graph = 1
    with torch.device("cuda"):
        if case.workload.name == "fully-connected":
            call = _linear(benchmark.layer)
            calls_in_graph = min(_MAX_COPIES, round_up(64, len(benchmark.layer.copies)))
        elif case.workload.name == "im2col":
            params, x = benchmark.images.params, torch.from_dlpack(benchmark.images.input)
            arguments = (x, params.kernel, 1, params.padding, params.stride)
            call, calls_in_graph = partial(torch.nn.functional.unfold, *arguments), 8
        elif case.workload.name == "rnn":
            call = partial(torch_train_step(benchmark.network.shape), 1)
        else:
            call = partial(torch_pi_epoch(benchmark.examples, case.params.dtype), 1)
    return {
        "torch": _eager(comparison, call),
        "torch in a graph": _graphed(comparison, call, calls_in_graph),
    }


def _linear(layer: Any) -> Callable[[], object]:
    """Call `addmm`, as `linear` does, on the layer's own copies, so that its outputs rotate too."""
    x = torch.from_numpy(layer.x).to("cuda")
    weights = torch.from_dlpack(layer.stored_weights).view(-1, *layer.weights.shape)
    biases, outputs = map(torch.from_dlpack, (layer.biases, layer.outputs))
    used = (each[:_MAX_COPIES] for each in (weights.mT, biases, outputs))
    copies = itertools.cycle(list(zip(*used, strict=True)))

    def call() -> None:
        transposed, bias, output = next(copies)
        torch.addmm(bias, x, transposed, out=output)

    return call


def _eager(comparison: Comparison, call: Callable[[], object]) -> Timer:
    def run(calls: int) -> None:
        for _ in range(calls):
            call()

    return comparison.timer(run)


def _graphed(comparison: Comparison, call: Callable[[], object], calls_in_graph: int) -> Timer:
    """Ours is replayed from graphs too, so this side leaves Python out for both."""
    call()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        for _ in range(calls_in_graph):
            call()
    replaying = _eager(comparison, graph.replay)

    def seconds(calls: int) -> float:
        replays = -(-calls // calls_in_graph)
        return replaying(replays) * calls / (replays * calls_in_graph)

    return seconds
