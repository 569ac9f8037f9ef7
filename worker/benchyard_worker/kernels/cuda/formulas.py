"""Traces an elementwise formula: it runs on symbols, whose operators write CUDA source."""

from functools import cache, partialmethod
from typing import Any

from benchyard_worker.kernels.operations import Formula


class _Symbol:
    def __init__(self, lines: list[str], expression: str) -> None:
        self.lines, self.name = lines, f"v{len(lines)}"
        lines.append(f"[[maybe_unused]] const real {self.name} = {expression};")

    def derive(self, template: str, *others: "_Symbol | float") -> "_Symbol":
        names = (each.name if isinstance(each, _Symbol) else f"real({each!r})" for each in others)
        return _Symbol(self.lines, template.format(self.name, *names))

    __add__ = __radd__ = partialmethod(derive, "{0} + {1}")
    __mul__ = __rmul__ = partialmethod(derive, "{0} * {1}")
    __sub__ = partialmethod(derive, "{0} - {1}")
    __rsub__ = partialmethod(derive, "{1} - {0}")


class _CudaMath:
    @staticmethod
    def sigmoid(x: _Symbol) -> Any:
        return x.derive("reciprocal(1 + exp(-{0}))")

    @staticmethod
    def tanh(x: _Symbol) -> Any:
        return x.derive("tanh({0})")

    @staticmethod
    def relu(x: _Symbol) -> Any:
        return x.derive("{0} < 0 ? 0 : {0}")  # NaN stays NaN.

    @staticmethod
    def where_positive(test: _Symbol, value: _Symbol) -> Any:
        return test.derive("{0} > 0 ? {1} : 0", value)


@cache
def formula_source(formula: Formula, inputs: int) -> str:
    """Source that defines the counts `INPUTS` and `OUTPUTS`, and `apply` for one element."""
    lines: list[str] = []
    outputs = formula(_CudaMath, *(_Symbol(lines, f"inputs[{index}]") for index in range(inputs)))
    lines += [f"outputs[{index}] = {output.name};" for index, output in enumerate(outputs)]
    head = [
        f"constexpr int INPUTS = {inputs}, OUTPUTS = {len(outputs)};",
        "__device__ inline void apply(const real* inputs, real* outputs) {",
    ]
    return "\n".join([*head, *(f"    {line}" for line in lines), "}"])
