"""The start values and the learning rates of a network, which are the same on every backend."""

import math
from collections.abc import Iterable

import numpy as np

from benchyard.core.catalogue.rnn import RnnParameters
from benchyard_worker.kernels.memory import SEED, Array, fill_uniform

# Training on a summed loss soon blows the weights up or kills the ReLUs. This learning rate,
# divided by steps × batch, hardly moves the weights even in a sample of thousands of updates.
_TIMED_RATE = 1e-5
# The check's update changes a weight by up to this fraction of the largest weight. That is enough
# to reveal a missed update, or packed weights that are out of date.
_CHECKED_CHANGE = 0.05


def largest_weight(shape: RnnParameters) -> float:
    return 1 / math.sqrt(shape.hidden)  # As PyTorch initialises them.


def fill_start(shape: RnnParameters, weights: Iterable[Array], x: Array) -> None:
    random = np.random.default_rng(SEED)
    for each in weights:
        fill_uniform(each, random, -largest_weight(shape), largest_weight(shape))
    # Many inputs near 1 would saturate the gates, and the gradients would be only rounding.
    largest_input = min(1, math.sqrt(shape.hidden / shape.inputs))
    fill_uniform(x, random, -largest_input, largest_input)


def timed_rate(shape: RnnParameters) -> float:
    return _TIMED_RATE / (shape.steps * shape.batch)


def checked_rate(shape: RnnParameters, largest_gradient: float) -> float:
    return _CHECKED_CHANGE * largest_weight(shape) / (largest_gradient or 1)
