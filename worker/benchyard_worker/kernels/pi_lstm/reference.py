"""The reference for the check: one epoch of training in float64."""

from collections.abc import Mapping, Sequence

import numpy as np

from benchyard_worker.kernels.memory import Array
from benchyard_worker.kernels.rnn.reference import run_layer


def train_epoch(
    start: Mapping[str, Array], examples: Sequence[tuple[list[int], int]], rate: float
) -> tuple[float, dict[str, Array]]:
    """Return the mean loss, and the weights after the epoch."""
    lstm = {name: array.astype(np.float64) for name, array in start.items()}
    embedding, readout = lstm.pop("embedding"), lstm.pop("readout")
    losses = []
    for window, target in examples:
        states, backward = run_layer("lstm", lstm, embedding[window][:, None])
        exponentials = np.exp(states[-1, 0] @ readout)
        probabilities = exponentials / exponentials.sum()
        losses.append(-np.log(probabilities[target]))
        probabilities[target] -= 1
        d_states = np.zeros_like(states)
        d_states[-1, 0] = readout @ probabilities
        result = backward(d_states)
        readout -= rate * np.outer(states[-1, 0], probabilities)
        np.subtract.at(embedding, window, rate * result.input_gradient[:, 0])
        for name, gradient in result.gradients.items():
            lstm[name] -= rate * gradient
    return float(np.mean(losses)), {**lstm, "embedding": embedding, "readout": readout}
