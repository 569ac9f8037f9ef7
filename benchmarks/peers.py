"""The peers that are no backends: ONNX Runtime, XNNPACK, and torch for pi-lstm.

Each returns a function to time.
"""

import ctypes
import math
import subprocess
import tempfile
import weakref
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from benchyard_worker.kernels.fully_connected.layer import Layer
from benchyard_worker.kernels.pi_lstm import DIGITS, EMBEDDING, HIDDEN, RATE

Calls = Callable[[int], object]

_MICROSOFT = "com.microsoft"  # The domain of ONNX Runtime's own operators.


def _repeated(call: Callable[[], object]) -> Calls:
    def run(calls: int) -> None:
        for _ in range(calls):
            call()

    return run


def onnx_gemms(layer: Layer, is_unsigned: bool = False) -> Calls:
    """Each call runs one Gemm on every copy, in a single session.

    A session for each copy is no option, because sessions cannot share threads. Inputs and outputs
    are bound in advance. Packed weights are initializers, which ONNX Runtime packs once.

    int8 is QGemm, which adds the bias and requantises as ours does. `is_unsigned` shifts x and y
    to uint8. That is ONNX Runtime's fast route, whose sums are exact only with VNNI.
    """
    import onnxruntime  # Imported late, because a GPU machine needs only the torch peer.
    from onnx import helper, numpy_helper

    copies = range(len(layer.copies))
    # The copies must differ, or ONNX Runtime would share one packed form among them.
    stored = {f"w{n}": np.roll(layer.weights, n) for n in copies}
    stored |= {f"b{n}": np.roll(layer.bias, n) for n in copies}
    x = layer.x.view(np.uint8) ^ 128 if is_unsigned else layer.x
    inputs = {"x": x} | (stored if layer.params.weights == "dynamic" else {})
    outputs = {f"y{n}": layer.outputs[n].view(x.dtype) for n in copies}
    is_int8 = layer.dtype == np.int8
    if is_int8:
        stored["one"], stored["zero"] = np.ones((), np.float32), np.zeros((), np.int8)
        stored["shift"] = np.array(128 * is_unsigned, x.dtype)
        stored["scale"] = np.array(layer.scale, np.float32)

    def node(n: int) -> Any:
        if not is_int8:
            return helper.make_node("Gemm", ["x", f"w{n}", f"b{n}"], [f"y{n}"], transB=1)
        operands = ["x", "scale", "shift", f"w{n}", "one", "zero", f"b{n}", "one", "shift"]
        return helper.make_node("QGemm", operands, [f"y{n}"], domain=_MICROSOFT, transB=1)

    def described(arrays: dict[str, Any]) -> list[Any]:
        kind_of = helper.np_dtype_to_tensor_dtype
        return [
            helper.make_tensor_value_info(n, kind_of(a.dtype), a.shape) for n, a in arrays.items()
        ]

    graph = helper.make_graph(
        list(map(node, copies)),
        "layer",
        described(inputs),
        described(outputs),
        [numpy_helper.from_array(a, name) for name, a in stored.items() if name not in inputs],
    )
    operators = [helper.make_opsetid("", 13), helper.make_opsetid(_MICROSOFT, 1)]
    model = helper.make_model(graph, opset_imports=operators, ir_version=8)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = layer.team.size
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    binding = session.io_binding()
    for name, array in inputs.items():
        binding.bind_cpu_input(name, array)
    for name, array in outputs.items():
        binding.bind_ortvalue_output(name, onnxruntime.OrtValue.ortvalue_from_numpy(array))
    return _repeated(lambda: (session.run_with_iobinding(binding), inputs))


@cache
def _xnnpack(threads: int) -> tuple[Any, ctypes.c_void_p]:
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(__file__).with_name("xnnpack_loop.c"), f"{folder}/loop.so"
        libraries = ["-Wl,--no-as-needed", "-lXNNPACK", "-lpthreadpool"]
        subprocess.run(
            ["gcc", "-O2", "-shared", "-fPIC", source, "-o", target, *libraries], check=True
        )
        library = ctypes.CDLL(target)
    library.pthreadpool_create.restype = ctypes.c_void_p
    _check_status(library.xnn_initialize(None))
    return library, ctypes.c_void_p(library.pthreadpool_create(ctypes.c_size_t(threads)))


def _check_status(status: int) -> None:
    if status:
        raise RuntimeError(f"XNNPACK failed with status {status}")


def xnnpack_layer(layer: Layer) -> Calls:
    """Packed float32 only. One operator for each copy."""
    library, pool = _xnnpack(layer.team.size)
    operators = (ctypes.c_void_p * len(layer.copies))()
    x = np.append(layer.x, np.zeros(16, np.float32))  # XNNPACK may read a little past the end.
    outputs, inputs = map(ctypes.c_size_t, layer.weights.shape)
    bounds = ctypes.c_float(-math.inf), ctypes.c_float(math.inf)
    for index, output in enumerate(layer.outputs):
        operator = ctypes.c_void_p()
        data = layer.weights.ctypes, layer.bias.ctypes
        arguments = (inputs, outputs, inputs, outputs, *data, *bounds, 0, ctypes.byref(operator))
        _check_status(library.xnn_create_fully_connected_nc_f32(*arguments))
        batch = ctypes.c_size_t(len(layer.x))
        _check_status(
            library.xnn_setup_fully_connected_nc_f32(operator, batch, x.ctypes, output.ctypes, pool)
        )
        operators[index] = operator
    next_operator = 0

    def run(calls: int) -> None:
        nonlocal next_operator
        sizes = map(ctypes.c_long, (len(operators), next_operator, calls))
        next_operator = library.run_in_turn(operators, *sizes, pool)
        _check_status(next_operator < 0)

    def delete(kept_input: object) -> None:
        for operator in operators:
            library.xnn_delete_operator(ctypes.c_void_p(operator))

    weakref.finalize(run, delete, x)
    return run


def torch_pi_epoch(examples: list[tuple[list[int], int]], dtype: str) -> Calls:
    import torch

    embedding, lstm = torch.nn.Embedding(DIGITS, EMBEDDING), torch.nn.LSTM(EMBEDDING, HIDDEN)
    readout = torch.nn.Linear(HIDDEN, DIGITS, bias=False)
    model = torch.nn.ModuleList([embedding, lstm, readout]).to(getattr(torch, dtype))
    optimizer = torch.optim.SGD(model.parameters(), lr=RATE)
    tensors = [
        (torch.tensor(window)[:, None], torch.tensor([target])) for window, target in examples
    ]

    def epoch() -> None:
        for window, target in tensors:
            optimizer.zero_grad()
            logits = readout(lstm(embedding(window))[0][-1])
            torch.nn.functional.cross_entropy(logits, target).backward()
            optimizer.step()

    return _repeated(epoch)
