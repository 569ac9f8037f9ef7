"""Turns a formula into one compiled pass over its matrices, with nothing stored in between."""

import inspect
from functools import cache
from pkgutil import resolve_name
from typing import Any

from numba import types

from benchyard_worker.kernels.operations import Formula
from benchyard_worker.kernels.tuned.compiler import primitive
from benchyard_worker.kernels.tuned.emitter import I64, Emitter
from benchyard_worker.kernels.tuned.program import Integers, Pointer, Step
from benchyard_worker.kernels.tuned.symbolic import Symbol, SymbolicMath


@primitive
def _apply(typing: Any, name: Any, like: Any, operands: Any, row: Any, columns: Any) -> Any:
    """One row. `operands` has an address and a row step for each input, then for each output."""
    formula = resolve_name(name.literal_value)
    inputs = len(inspect.signature(formula).parameters) - 1

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        _, like, operands, row, columns = args
        emit = Emitter(builder, context.get_value_type(signature.args[1].dtype))
        before_loops = builder.block

        @cache
        def start(operand: int) -> Any:
            with builder.goto_block(before_loops):
                address, step = (builder.load(emit.at(operands, 2 * operand + i)) for i in (0, 1))
                return emit.at(builder.inttoptr(address, like.type), row, step)

        def one_vector(index: Any, mask: Any) -> list[tuple[Any, Any]]:
            """Each output and its place."""

            def place(operand: int) -> Any:
                return emit.at(start(operand), index, emit.lanes)

            values = [Symbol(emit, emit.load(place(operand), mask)) for operand in range(inputs)]
            results = enumerate(formula(SymbolicMath, *values), inputs)
            return [(result.value, place(operand)) for operand, result in results]

        whole, rest = builder.udiv(columns, I64(emit.lanes)), builder.urem(columns, I64(emit.lanes))
        with emit.loop(whole) as loop:
            for value, pointer in one_vector(loop.index, None):
                emit.store(value, pointer)
        with builder.if_then(builder.icmp_signed("!=", rest, I64(0))):
            emit.store_first(one_vector(whole, emit.first_lanes(rest)), rest)

    return types.void(name, like, operands, types.intp, types.intp), generate


@cache
def fused(formula: Formula) -> Step:
    name = f"{formula.__module__}:{formula.__name__}"

    def step(like: Pointer, operands: Integers, rows: int, columns: int) -> None:
        for row in range(rows):
            _apply(name, like, operands, row, columns)

    # numba names the machine code and its cache file after the function.
    step.__qualname__ = f"fused_{formula.__name__}"
    return step
