"""Zero padding and im2col, after zenu."""

import math
import re
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, PlainSerializer, WithJsonSchema, model_validator

from benchyard.core.errors import BadInput
from benchyard.core.machine import CACHE_LINE_BYTES
from benchyard.core.parameters import HALVES_NEED_TORCH, NUMBER, Integer, Parameters, Work
from benchyard.core.precisions import HALF_PRECISIONS, FloatDtype
from benchyard.core.workload import ALL_BACKENDS, TORCH, Workload

_MAX_PAIR_VALUE = 1024
_PAIR_SEPARATOR = re.compile("[x×X]")


def _read_pair(value: object) -> object:
    parts = _PAIR_SEPARATOR.split(value) if isinstance(value, str) else value
    if not isinstance(parts, list | tuple):
        return (parts, parts)
    return parts * 2 if len(parts) == 1 and isinstance(value, str) else parts


def _write_pair(pair: tuple[int, int]) -> int | str:
    return pair[0] if pair[0] == pair[1] else f"{pair[0]}x{pair[1]}"


def _pair_annotations(lowest: int) -> tuple[Any, ...]:
    """For a pair given as one number for both directions, or as height x width."""
    number = {"type": "integer", "minimum": lowest, "maximum": _MAX_PAIR_VALUE}
    both = {"type": "string", "pattern": r"^\d+x\d+$", "description": "height x width, as in 1x7"}
    return (
        BeforeValidator(_read_pair),
        PlainSerializer(_write_pair),
        WithJsonSchema({"anyOf": [number, both]}),
    )


_Positive = Annotated[int, Field(ge=1, le=_MAX_PAIR_VALUE), NUMBER]
_NonNegative = Annotated[int, Field(ge=0, le=_MAX_PAIR_VALUE), NUMBER]
Extent = Annotated[tuple[_Positive, _Positive], *_pair_annotations(1)]
Padding = Annotated[tuple[_NonNegative, _NonNegative], *_pair_annotations(0)]


class Im2colParameters(Parameters):
    dtype: FloatDtype = Field("float32", title="Precision", description=HALVES_NEED_TORCH)
    batch: Integer = Field(32, ge=1, le=2**24, description="The number of images.")
    channels: Integer = Field(
        16, ge=1, le=2**16, description="The number of channels in each image."
    )
    height: Integer = Field(128, ge=1, le=2**16, description="The images' height in pixels.")
    width: Integer = Field(128, ge=1, le=2**16, description="The images' width in pixels.")
    kernel: Extent = Field(
        (3, 3), description="The size of the convolution's window, such as 3 or 1x7."
    )
    stride: Extent = Field(
        (1, 1), description="How many pixels the window moves at each step, such as 2 or 1x2."
    )
    padding: Padding = Field(
        (1, 1), description="How many zeros are added on each side of an image, such as 1 or 0x3."
    )

    @model_validator(mode="after")
    def _check_kernel_fits(self) -> Self:
        if min(self.output_size) < 1:
            kernel, image = ("×".join(map(str, size)) for size in (self.kernel, self.padded_size))
            raise BadInput.at("params.kernel", f"{kernel} is larger than the padded image, {image}")
        return self

    @property
    def padded_size(self) -> tuple[int, int]:
        return self.height + 2 * self.padding[0], self.width + 2 * self.padding[1]

    @property
    def output_size(self) -> tuple[int, int]:
        height, width = (
            (self.padded_size[i] - self.kernel[i]) // self.stride[i] + 1 for i in (0, 1)
        )
        return height, width

    @property
    def sizes(self) -> tuple[int, int, int]:
        """The elements of the input, its padded copy and the matrix."""
        planes = self.batch * self.channels
        matrix = planes * math.prod(self.kernel) * math.prod(self.output_size)
        return planes * self.height * self.width, planes * math.prod(self.padded_size), matrix

    def array_bytes(self, cache_bytes: int) -> int:
        checking = 2 * math.prod(self.padded_size) * min(8, self.batch * self.channels)
        return (sum(self.sizes) + checking) * self.item_bytes

    def torch_bytes(self) -> int:
        return max(self.sizes) * self.item_bytes

    def host_bytes(self) -> int:
        """The check fetches a few planes at a time."""
        return 6 * math.prod(self.padded_size) * self.item_bytes

    def work(self) -> dict[str, Work]:
        source, padded, matrix = (size * self.item_bytes for size in self.sizes)
        return {
            "padding": Work(source + padded, None, footprint_bytes=source + padded),
            "im2col": Work(source + matrix, None, footprint_bytes=self._bytes_read + matrix),
        }

    @property
    def _bytes_read(self) -> int:
        """A stride beyond the kernel skips rows, and a wide one whole cache lines."""
        (out_height, out_width), (kernel_height, kernel_width) = self.output_size, self.kernel
        window = max(CACHE_LINE_BYTES, kernel_width * self.item_bytes)
        row = min(self.width * self.item_bytes, out_width * window)
        return self.batch * self.channels * min(self.height, out_height * kernel_height) * row


IM2COL = Workload(
    name="im2col",
    title="im2col",
    description="Measures two steps that prepare a convolution: padding NCHW images with zeros, "
    "and unfolding them into a matrix.",
    parameters=Im2colParameters,
    metric="bytes",
    backends=(*ALL_BACKENDS, TORCH),
    low_precisions={TORCH: HALF_PRECISIONS},
)
