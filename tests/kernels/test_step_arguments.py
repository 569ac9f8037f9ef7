"""A compiled step gets bare addresses, so wrong arguments must be refused while recording."""

import numpy as np
import pytest

from benchyard_worker.kernels.benchmark import run_untimed
from benchyard_worker.kernels.operations import copy, operations_on
from benchyard_worker.kernels.tuned.program import (
    ColumnMajor,
    Contiguous,
    Integers,
    Program,
    RowMajor,
)
from tests.support.kernels import unpinned_team


def pick(out: Contiguous, rows: RowMajor, columns: ColumnMajor, table: Integers, at: int):
    out[0] = rows[at] + columns[at] + table[at]


def matrix(rows, columns, dtype="float32"):
    return np.arange(rows * columns, dtype=dtype).reshape(rows, columns)


def arguments(**changed):
    right = {
        "out": np.zeros(4, "float32"),
        "rows": matrix(3, 8)[:, 2:5],
        "columns": matrix(3, 8)[:, 4:].T,
        "table": np.array([100, 200], "int64"),
        "at": 1,
    }
    return list((right | changed).values())


@pytest.fixture
def program():
    return Program(unpinned_team(), np.dtype("float32"))


def test_suitable_arguments_reach_the_step(program):
    program.add(0, pick, *(given := arguments()))
    program.finish()
    run_untimed(program.staged(1))
    assert given[0][0] == 3 + 5 + 200


@pytest.mark.parametrize(
    ("given", "error", "message"),
    [
        (arguments()[:-1], TypeError, r"pick takes 5 arguments \(out, rows, .*, at\); got 4"),
        ([*arguments(), 0], TypeError, "takes 5 arguments .* got 6"),
        (arguments(out=np.zeros(4)), TypeError, "out of the step pick .* float32; got float64"),
        (arguments(table=np.zeros(2, "int32")), TypeError, "table .* int64; got int32"),
        (arguments(out=4096), TypeError, "out .* must be a numpy.ndarray"),
        (arguments(at=np.zeros(1, "int64")), TypeError, "at .* an integer; got ndarray"),
        (arguments(at=1.0), TypeError, "at .* an integer; got float"),
        (arguments(out=matrix(3, 8)[:, :4]), ValueError, "out .* must be contiguous"),
        (arguments(out=matrix(1, 8)[0, ::-1]), ValueError, "out .* must be contiguous"),
        (arguments(rows=matrix(3, 8).T), ValueError, "rows .* must have contiguous rows"),
        (arguments(columns=matrix(3, 8)), ValueError, "columns .* must have contiguous columns"),
    ],
)
def test_unsuitable_arguments_are_refused_by_name(program, given, error, message):
    with pytest.raises(error, match=message):
        program.add(0, pick, *given)


@pytest.mark.parametrize(
    ("operation", "given", "message"),
    [
        ("gemm", (matrix(9, 7), matrix(9, 5), matrix(4, 7)), r"\(9, 5\) by \(4, 7\) cannot give"),
        ("gemm", (matrix(9, 6), matrix(9, 5), matrix(5, 7)), r"cannot give the shape \(9, 6\)"),
        ("gemm", (matrix(9, 7), matrix(9, 5), matrix(5, 7), matrix(1, 6)[0]), "cannot add"),
        ("gemm", (matrix(9, 7), matrix(9, 5, "float64"), matrix(5, 7)), "dtype float32"),
        ("gemm", (matrix(7, 9).T, matrix(9, 5), matrix(5, 7)), "out .* contiguous rows"),
        ("gemm", (matrix(9, 7), matrix(9, 10)[:, ::2], matrix(5, 7)), "contiguous columns"),
        ("sgd_update", (matrix(1, 9)[0], matrix(1, 8)[0], matrix(1, 1)[0]), "gradient .* shape"),
        ("elementwise", (copy, [matrix(2, 3)] * 2, [matrix(2, 3)]), "got 2 and 1"),
        ("elementwise", (copy, [matrix(2, 3)], [matrix(2, 3)] * 2), "got 1 and 2"),
        ("elementwise", (copy, [matrix(1, 3)], [matrix(2, 3)]), r"shape \(2, 3\); got \(1, 3\)"),
        ("elementwise", (copy, [matrix(3, 2).T], [matrix(2, 3)]), "operand 0 .* contiguous rows"),
        ("elementwise", (copy, [matrix(2, 3, "float64")], [matrix(2, 3)]), "dtype float32"),
    ],
)
def test_an_operation_on_unsuitable_matrices_is_refused_while_recording(operation, given, message):
    ops = operations_on("numba", unpinned_team(), "float32")
    with pytest.raises((TypeError, ValueError), match=message):
        ops.routine(lambda: getattr(ops, operation)(*given))
