"""Checks the timed passes: every element must equal the same steps replayed on scalars."""

from typing import Any

import numpy as np

from benchyard.core.catalogue.stream import KERNELS
from benchyard.core.measurements import Check
from benchyard_worker.kernels.checks import compare, epsilon
from benchyard_worker.kernels.memory import to_host
from benchyard_worker.kernels.stream.arrays import DOT_CHUNK, START, Arrays
from benchyard_worker.kernels.stream.reference import FORMULAS
from benchyard_worker.kernels.team import blocks

# A round of the kernels shrinks the values by 4% (some subsets grow them by 15%), and nstream keeps
# adding to them. Resetting the arrays keeps them far from overflow, and from subnormal numbers,
# which are slow.
_ROUNDS_BETWEEN_RESETS = 100
# In 16 bits, the roundings of more rounds than this could add up to a wrong kernel's error.
_HALF_PRECISION_ROUNDS = 2
_CHECK_ELEMENTS = 2**23


class Replay:
    def __init__(self, arrays: Arrays) -> None:
        self._arrays = arrays
        rounding = epsilon(arrays.dtype)
        self._max_rounds = _HALF_PRECISION_ROUNDS if arrays.is_half else _ROUNDS_BETWEEN_RESETS
        # A fused multiply-add may differ from the replay by one rounding in each round.
        self._tolerance = 2 * self._max_rounds * rounding
        # The worst-case error of summing each chunk, and then the chunks in float64.
        chunks = arrays.length / DOT_CHUNK
        # In 16 bits, a chunk is summed in float32, and its sum is rounded once.
        of_chunk = rounding if arrays.is_half else DOT_CHUNK / 2 * rounding
        summing = of_chunk + chunks * epsilon(np.dtype(np.float64))
        self._dot_tolerance = 2 * self._tolerance + summing
        self.checks: dict[str, Check] = {}
        self._reset()

    def _reset(self) -> None:
        self._values: dict[str, Any] = {
            name: self._arrays.dtype.type(value) for name, value in START.items()
        }
        self._rounds = 0
        self._kernels_run: set[str] = set()

    def start_round(self, first_kernel: str, calls: int) -> None:
        new_group = self._kernels_run and first_kernel not in self._kernels_run
        if new_group or self._rounds >= self._max_rounds:
            self.compare_arrays()
            self._arrays.fill(START)
            self._reset()
        self._rounds += calls if first_kernel == "nstream" else 1

    def apply(self, name: str, calls: int) -> None:
        """Do to the scalars what `calls` calls did to the arrays."""
        self._kernels_run.add(name)
        values, scalar = self._values, self._arrays.scalar
        if name == "dot":
            expected = self._arrays.length * float(values["a"]) * float(values["b"])
            found = self._arrays.take_dot()
            self._record(name, compare("a timed dot", found, expected, self._dot_tolerance))
        elif name == "nstream":
            # Add once for each call, rounding as the arrays do, so that a skipped call shows.
            terms = np.full(calls + 1, values["b"] + scalar * values["c"])
            terms[0] = values["a"]
            values["a"] = np.add.accumulate(terms)[-1]
        else:  # The other kernels give the same result however often they are repeated.
            values[KERNELS[name].writes] = FORMULAS[name](scalar, **values)

    def compare_arrays(self) -> None:
        """Values flow from kernel to kernel, so a wrong array fails every kernel that ran."""
        for checks in self._arrays.team.each(self._compare_share):
            for check in checks:
                for name in self._kernels_run:
                    self._record(name, check)

    def _compare_share(self, rank: int) -> list[Check]:
        checks = []
        for name, array in self._arrays.whole.items():
            for block in blocks(self._arrays.parts[rank], _CHECK_ELEMENTS):
                found, expected = to_host(array[block]), self._values[name]
                # If the minimum and maximum are right, all are. argmin and argmax both find a NaN.
                # numpy compares 16-bit floats slowly, and their bits have the same order.
                ordered = found.view(np.uint16) if self._arrays.is_half else found
                for index in (ordered.argmin(), ordered.argmax()):
                    subject = f"after the timed passes, {name}[{block.start + index}]"
                    checks.append(compare(subject, found[index], expected, self._tolerance))
        return checks

    def _record(self, name: str, check: Check) -> None:
        self.checks[name] = self.checks.get(name, check).worse(check)
