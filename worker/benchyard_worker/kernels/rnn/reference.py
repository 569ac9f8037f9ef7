"""The reference for the check: a textbook layer in float64, sharing no code with the timed one.

Each step returns its results, and a function that backpropagates their gradients to its inputs.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from benchyard_worker.kernels.memory import Array

# Closer to zero than this, rounding decides whether a ReLU is active.
RELU_MARGIN = 1e-4


class LayerResult(NamedTuple):
    output: Array
    input_gradient: Array
    gradients: dict[str, Array]


def _sigmoid(x: Array) -> Any:
    return (1 + np.tanh(x / 2)) / 2


def _step(
    cell: str,
    x: Array,
    u: Array,
    h: Array,
    c: Array,
    tested_output: Array | None,
    relu_margin: float,
) -> Any:
    """One time step, from the GEMM results of the input (x) and of the hidden state (u).

    The backward function returns the gradients of x, of u, of h other than through u, and of c.
    """
    if cell == "lstm":
        i, f, g, o = np.split(x + u, 4, axis=1)
        i, f, g, o = _sigmoid(i), _sigmoid(f), np.tanh(g), _sigmoid(o)
        new_c = f * c + i * g
        tanh_c = np.tanh(new_c)

        def lstm_back(dh: Array, dc: Array) -> Any:
            dc = dc + dh * o * (1 - tanh_c**2)
            slopes = np.hstack([i - i**2, f - f**2, 1 - g**2, o - o**2])
            d = np.hstack([dc * g, dc * c, dc * i, dh * tanh_c]) * slopes
            return d, d, 0, dc * f

        return o * tanh_c, new_c, lstm_back
    if cell == "gru":
        (xr, xz, xn), (ur, uz, un) = np.split(x, 3, axis=1), np.split(u, 3, axis=1)
        r, z = _sigmoid(xr + ur), _sigmoid(xz + uz)
        n = np.tanh(xn + r * un)

        def gru_back(dh: Array, dc: Array) -> Any:
            dn = dh * (1 - z) * (1 - n**2)
            shared = [dn * un * (r - r**2), dh * (h - n) * (z - z**2)]
            return np.hstack([*shared, dn]), np.hstack([*shared, dn * r]), dh * z, dc

        return (1 - z) * n + z * h, c, gru_back
    total = x + u
    if cell == "tanh":
        new_h = np.tanh(total)
        slope = 1 - new_h**2
    else:
        new_h = np.maximum(total, 0)
        slope = (
            total > 0
            if tested_output is None
            else np.where(abs(total) < relu_margin, tested_output > 0, total > 0)
        )
    return new_h, c, lambda dh, dc: (dh * slope, dh * slope, 0, dc)


def _direction(
    cell: str, x: Array, weights: Sequence[Array], tested_output: Array | None, relu_margin: float
) -> tuple[Array, Callable[[Array], Any]]:
    w_ih, w_hh, b_ih, b_hh = weights
    h = c = np.zeros((x.shape[1], w_hh.shape[1]))
    states, step_backwards = [h], []
    for t, from_x in enumerate(np.tensordot(x, w_ih.T, 1) + b_ih):
        found = None if tested_output is None else tested_output[t]
        h, c, back = _step(cell, from_x, h @ w_hh.T + b_hh, h, c, found, relu_margin)
        states.append(h)
        step_backwards.append(back)

    def backward(dy: Array) -> Any:
        dh = dc = np.zeros_like(states[0])
        dx, du = np.empty((2, *x.shape[:2], len(b_ih)))
        for t in reversed(range(len(x))):
            dx[t], du[t], direct, dc = step_backwards[t](dy[t] + dh, dc)
            dh = du[t] @ w_hh + direct
        both = ([0, 1], [0, 1])
        matrices = [np.tensordot(dx, x, both), np.tensordot(du, np.array(states[:-1]), both)]
        return np.tensordot(dx, w_ih, 1), [*matrices, dx.sum((0, 1)), du.sum((0, 1))]

    return np.array(states[1:]), backward


def run_layer(
    cell: str,
    weights: Mapping[str, Array],
    x: Array,
    layer: int = 0,
    tested_output: Array | None = None,
    relu_margin: float = RELU_MARGIN,
) -> tuple[Array, Callable[[Array], LayerResult]]:
    """Return the layer's output and its backward function. The weights have PyTorch's names.

    `tested_output` is the output of the network under test. It decides whether a ReLU is active
    where the input is within `relu_margin` of zero.
    """
    directions = {"": 1, "_reverse": -1} if "bias_ih_l0_reverse" in weights else {"": 1}
    x, outputs, parts = x.astype(np.float64), [], []
    for index, (suffix, time_step) in enumerate(directions.items()):
        names = [f"{k}_{s}_l{layer}{suffix}" for k in ("weight", "bias") for s in ("ih", "hh")]
        own = (
            None
            if tested_output is None
            else np.split(tested_output, len(directions), axis=2)[index][::time_step]
        )
        y, back = _direction(
            cell, x[::time_step], [weights[n].astype(np.float64) for n in names], own, relu_margin
        )
        outputs.append(y[::time_step])
        parts.append((names, time_step, back))
    output = np.concatenate(outputs, axis=2)

    def backward(dy: Array) -> LayerResult:
        gradients: dict[str, Array] = {}
        below = []
        for (names, time_step, back), part in zip(
            parts, np.split(dy, len(directions), axis=2), strict=True
        ):
            dx, found = back(part[::time_step])
            gradients |= zip(names, found, strict=True)
            below.append(dx[::time_step])
        return LayerResult(output, np.sum(below, axis=0), gradients)

    return output, backward
