"""The cases on which the kernels are compared with their peers: a fixed list, or random ones."""

import math
import random
from itertools import product
from typing import Any

from benchyard.core.catalogue import WORKLOADS
from benchyard.core.suites import NETWORK_SHAPES

Params = dict[str, Any]
CELLS = ("lstm", "gru", "relu", "tanh")
_IMAGE = ("batch", "channels", "height", "width", "kernel", "stride", "padding")
_IMAGES = [
    (32, 16, 128, 128, 3, 1, 1),
    (32, 64, 56, 56, 1, 1, 0),
    (32, 64, 56, 56, 3, 2, 1),
    (16, 32, 28, 28, 5, 1, 2),
    (16, 3, 224, 224, 7, 2, 3),
    (32, 256, 14, 14, 3, 1, 1),
    (1, 64, 56, 56, 3, 1, 1),
]


def _layers(shapes: list[tuple[int, ...]]) -> list[Params]:
    names = ("batch", "inputs", "outputs", "weights", "cache")
    modes = list(product(("packed", "dynamic"), ("warm", "cold")))
    return [dict(zip(names, (*shape, *mode), strict=True)) for shape in shapes for mode in modes]


def has_precision(workload: str, dtype: str, backend: str) -> bool:
    return backend in WORKLOADS[workload].backends_for(dtype)


def listed_cases() -> dict[str, list[Params]]:
    sizes = [(32, 1), (128, 8), (256, 32), (512, 64)]
    return {
        "fully-connected": _layers(
            [shape for shapes in NETWORK_SHAPES.values() for shape in shapes]
        ),
        "im2col": [dict(zip(_IMAGE, image, strict=True)) for image in _IMAGES],
        "rnn": [{"cell": c, "inputs": h, "hidden": h, "batch": b} for c in CELLS for h, b in sizes],
        "pi-lstm": [{}],
    }


def random_cases(seed: int, count: int) -> dict[str, list[Params]]:
    generator = random.Random(seed)

    def size(low: int, high: int) -> int:
        return round(math.exp(generator.uniform(math.log(low), math.log(high))))

    def image() -> Params:
        kernel = generator.randint(1, 7)
        sizes = (size(1, 32), size(3, 64), size(8, 120), size(8, 120))
        return dict(
            zip(
                _IMAGE, (*sizes, kernel, size(1, 3), generator.randint(0, kernel // 2)), strict=True
            )
        )

    def network() -> Params:
        sizes = {
            "steps": size(4, 50),
            "batch": size(1, 64),
            "inputs": size(8, 512),
            "hidden": size(32, 512),
        }
        return sizes | {"cell": generator.choice(CELLS), "bidirectional": generator.random() < 0.3}

    return {
        "fully-connected": _layers(
            [(size(1, 2000), size(8, 3000), size(8, 3000)) for _ in range(count)]
        ),
        "im2col": [image() for _ in range(count)],
        "rnn": [network() for _ in range(count)],
        "pi-lstm": [{"digits": size(50, 200), "window": size(2, 8)}],
    }
