"""One time step of each cell, as elementwise formulas with PyTorch's gate order.

A forward formula takes, for each gate, the GEMM result of the input (x…) and of the hidden state
(h…), and then the previous state. It returns the new output, and the values that the backward pass
will need.

A backward formula takes the gradients from the layer above (`d_output`) and from the next time step
(`d_hidden`, `d_carried`). It returns the gradients of the gates.
"""

from typing import Any, NamedTuple

from benchyard_worker.kernels.operations import Formula, Math

Values = tuple[Any, ...]


def relu_forward(m: Math, x: Any, h: Any, previous: Any) -> Values:
    return (m.relu(x + h),)


def relu_backward(m: Math, d_output: Any, d_hidden: Any, output: Any, previous: Any) -> Values:
    return (m.where_positive(output, d_output + d_hidden),)


def tanh_forward(m: Math, x: Any, h: Any, previous: Any) -> Values:
    return (m.tanh(x + h),)


def tanh_backward(m: Math, d_output: Any, d_hidden: Any, output: Any, previous: Any) -> Values:
    return ((d_output + d_hidden) * (1 - output * output),)


def lstm_forward(
    m: Math, xi: Any, xf: Any, xg: Any, xo: Any, hi: Any, hf: Any, hg: Any, ho: Any, previous: Any
) -> Values:
    i, f, g, o = m.sigmoid(xi + hi), m.sigmoid(xf + hf), m.tanh(xg + hg), m.sigmoid(xo + ho)
    c = f * previous + i * g
    tanh_c = m.tanh(c)
    return o * tanh_c, c, i, f, g, o, tanh_c


def lstm_backward(
    m: Math,
    d_output: Any,
    d_hidden: Any,
    d_carried: Any,
    i: Any,
    f: Any,
    g: Any,
    o: Any,
    tanh_c: Any,
    previous: Any,
) -> Values:
    dh = d_output + d_hidden
    dc = d_carried + dh * o * (1 - tanh_c * tanh_c)
    di, df = dc * g * i * (1 - i), dc * previous * f * (1 - f)
    return di, df, dc * i * (1 - g * g), dh * tanh_c * o * (1 - o), dc * f


def gru_forward(
    m: Math, xr: Any, xz: Any, xn: Any, hr: Any, hz: Any, hn: Any, previous: Any
) -> Values:
    r, z = m.sigmoid(xr + hr), m.sigmoid(xz + hz)
    n = m.tanh(xn + r * hn)
    return n + z * (previous - n), r, z, n, hn


def gru_backward(
    m: Math,
    d_output: Any,
    d_hidden: Any,
    d_carried: Any,
    r: Any,
    z: Any,
    n: Any,
    hn: Any,
    previous: Any,
) -> Values:
    dh = d_output + d_hidden + d_carried
    dn = dh * (1 - z) * (1 - n * n)
    dr, dz = dn * hn * r * (1 - r), dh * (previous - n) * z * (1 - z)
    return dr, dz, dn, dr, dz, dn * r, dh * z


class Cell(NamedTuple):
    forward: Formula
    backward: Formula
    # How many values it saves for the backward pass. With none, that uses the output.
    saved: int = 0
    has_cell_state: bool = False  # Its state is a second output, c, as in an LSTM.
    # Part of the gradient reaches the previous step without going through the weights.
    carries_gradient: bool = False
    gates_differ: bool = False  # The hidden GEMM and the input GEMM get different gradients.


CELLS = {
    "relu": Cell(relu_forward, relu_backward),
    "tanh": Cell(tanh_forward, tanh_backward),
    "lstm": Cell(lstm_forward, lstm_backward, saved=5, has_cell_state=True, carries_gradient=True),
    "gru": Cell(gru_forward, gru_backward, saved=4, carries_gradient=True, gates_differ=True),
}
