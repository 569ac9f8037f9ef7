"""One time step of each cell, element by element, with PyTorch's gate order.

Forward, a cell takes the input's and the hidden state's products for each gate (x…, h…) and the
previous step's state; it gives the new output and what the backward pass will need. Backward, it
takes the gradient of its output from above and from the next step, and gives that of its gates.
"""

from typing import Any, NamedTuple

from benchyard_worker.kernels.operations import Formula, Math

Values = tuple[Any, ...]


def relu_forward(m: Math, x: Any, h: Any, previous: Any) -> Values:
    return (m.relu(x + h),)


def relu_backward(m: Math, above: Any, later: Any, output: Any, previous: Any) -> Values:
    return (m.where_positive(output, above + later),)


def tanh_forward(m: Math, x: Any, h: Any, previous: Any) -> Values:
    return (m.tanh(x + h),)


def tanh_backward(m: Math, above: Any, later: Any, output: Any, previous: Any) -> Values:
    return ((above + later) * (1 - output * output),)


def lstm_forward(
    m: Math, xi: Any, xf: Any, xg: Any, xo: Any, hi: Any, hf: Any, hg: Any, ho: Any, previous: Any
) -> Values:
    i, f, g, o = m.sigmoid(xi + hi), m.sigmoid(xf + hf), m.tanh(xg + hg), m.sigmoid(xo + ho)
    c = f * previous + i * g
    squashed = m.tanh(c)
    return o * squashed, c, i, f, g, o, squashed


def lstm_backward(
    m: Math,
    above: Any,
    later: Any,
    carried: Any,
    i: Any,
    f: Any,
    g: Any,
    o: Any,
    squashed: Any,
    previous: Any,
) -> Values:
    dh = above + later
    dc = carried + dh * o * (1 - squashed * squashed)
    di, df = dc * g * i * (1 - i), dc * previous * f * (1 - f)
    return di, df, dc * i * (1 - g * g), dh * squashed * o * (1 - o), dc * f


def gru_forward(
    m: Math, xr: Any, xz: Any, xn: Any, hr: Any, hz: Any, hn: Any, previous: Any
) -> Values:
    r, z = m.sigmoid(xr + hr), m.sigmoid(xz + hz)
    n = m.tanh(xn + r * hn)
    return n + z * (previous - n), r, z, n, hn


def gru_backward(
    m: Math, above: Any, later: Any, carried: Any, r: Any, z: Any, n: Any, hn: Any, previous: Any
) -> Values:
    dh = above + later + carried
    dn = dh * (1 - z) * (1 - n * n)
    dr, dz = dn * hn * r * (1 - r), dh * (previous - n) * z * (1 - z)
    return dr, dz, dn, dr, dz, dn * r, dh * z


class Cell(NamedTuple):
    forward: Formula
    backward: Formula
    saved: int = 0  # Values kept for the backward pass. A cell with none uses its output.
    has_memory: bool = False  # Its state is a second output, c, and not the output itself.
    carries: bool = False  # Part of the gradient reaches the previous step past the weights.
    gates_differ: bool = False  # The hidden product's gradient is not that of the input's.


CELLS = {
    "relu": Cell(relu_forward, relu_backward),
    "tanh": Cell(tanh_forward, tanh_backward),
    "lstm": Cell(lstm_forward, lstm_backward, saved=5, has_memory=True, carries=True),
    "gru": Cell(gru_forward, gru_backward, saved=4, carries=True, gates_differ=True),
}
