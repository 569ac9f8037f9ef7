"""A define-by-run graph: operators build nodes, and a node keeps its value until it is reset."""

from collections.abc import Callable

import numpy as np

from benchyard_worker.kernels.memory import Array


class Node:
    def __init__(self, value: Array) -> None:
        """A plain node is an input or a parameter. It is only read, so threads may share it."""
        self.value = value

    def forward(self) -> Array:
        return self.value

    def reset(self) -> None:
        """A plain node caches nothing."""

    def __add__(self, other: "Node") -> "Operation":
        return Operation(np.add, self, other)

    def __matmul__(self, other: "Node") -> "Operation":
        return Operation(np.matmul, self, other)


class Operation(Node):
    def __init__(self, function: Callable[..., Array], left: Node, right: Node) -> None:
        super().__init__(function(left.value, right.value))
        self._function, self._left, self._right = function, left, right
        self._is_current = False
        self.evaluations = 0

    def forward(self) -> Array:
        if not self._is_current:
            self._function(self._left.forward(), self._right.forward(), out=self.value)
            self._is_current = True
            self.evaluations += 1
        return self.value

    def reset(self) -> None:
        if self._is_current:
            self._is_current = False
            self._left.reset()
            self._right.reset()
