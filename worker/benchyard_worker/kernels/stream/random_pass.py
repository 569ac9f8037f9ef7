"""Checks one untimed pass on random arrays.

The timed passes use constant arrays, which hide wrong indices, and c = 0, which hides a wrong
scalar. Here each block of each array is a window into one small random pool, at a random offset. So
the inputs can be recreated for the float64 reference, without a second copy of the arrays.
"""

from collections.abc import Callable

import numpy as np

from benchyard.core.catalogue.stream import KERNELS
from benchyard.core.measurements import Check
from benchyard_worker.kernels.benchmark import Timeable, run_untimed
from benchyard_worker.kernels.checks import compare, epsilon, worst_of
from benchyard_worker.kernels.memory import SEED, Array, assign, to_host
from benchyard_worker.kernels.stream.arrays import Arrays
from benchyard_worker.kernels.stream.reference import FORMULAS

_BLOCK = 2**16
# Integers this small keep each partial sum of a float32 dot under 2^24. The result is then exact,
# so one dropped element in billions shows.
_LARGEST_DOT_INPUT = 63

Inputs = Callable[[int], dict[str, Array]]


def check_on_random_arrays(name: str, arrays: Arrays, backend: Timeable) -> Check:
    kernel = KERNELS[name]
    starts = range(0, arrays.length, _BLOCK)
    inputs = _random_inputs(name, arrays, len(starts))

    def fill(start: int) -> None:
        if kernel.writes:
            arrays.whole[kernel.writes][start : start + _BLOCK] = np.nan
        for array, values in inputs(start).items():
            assign(arrays.whole[array][start : start + _BLOCK], values)

    arrays.team.map(fill, starts)
    run_untimed(backend.staged(name, 1))

    if name == "dot":
        sums = arrays.team.map(lambda start: int(np.einsum("i,i", *inputs(start).values())), starts)
        return compare("dot of random arrays", arrays.take_dot(), sum(sums), tolerance=0.0)

    def check_block(start: int) -> Check:
        expected = FORMULAS[name](float(arrays.scalar), **inputs(start))
        found = to_host(arrays.whole[kernel.writes][start : start + _BLOCK])
        error = found - expected
        error /= expected
        worst = np.abs(error, out=error).argmax()  # NaN counts as the largest.
        subject = f"{kernel.writes}[{start + worst}] after {name} on random arrays"
        # Inputs are positive, so each operation adds at most one rounding.
        return compare(subject, found[worst], expected[worst], kernel.flops * epsilon(arrays.dtype))

    return worst_of(arrays.team.map(check_block, starts))


def _random_inputs(name: str, arrays: Arrays, blocks: int) -> Inputs:
    """Return a function that maps a block's first index to its inputs, in float64."""
    random = np.random.default_rng(SEED)
    size = 2 * _BLOCK
    drawn: Array
    if name != "dot":
        drawn = random.uniform(0.5, 2.0, size)
    elif arrays.is_half:  # Signs keep the sum of a chunk so small that 16 bits hold it exactly.
        drawn = random.choice([-1, 1], size)
    else:
        drawn = random.integers(1, _LARGEST_DOT_INPUT, size, endpoint=True)
    pool = drawn.astype(arrays.dtype).astype(np.float64)
    offsets = {array: random.integers(0, _BLOCK, blocks) for array in KERNELS[name].reads}

    def inputs(start: int) -> dict[str, Array]:
        length = min(_BLOCK, arrays.length - start)
        return {array: pool[at[start // _BLOCK] :][:length] for array, at in offsets.items()}

    return inputs
