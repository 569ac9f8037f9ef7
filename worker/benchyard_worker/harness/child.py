"""The measuring process. It reads a case from stdin, and writes the outcome to stdout.

With `--side` it is one side of a pair instead, and answers requests until stdin closes.
"""

import gc
import os
import sys
import traceback
from contextlib import suppress
from pathlib import Path
from typing import TextIO

from benchyard_worker.harness.parent_death import die_with_parent

SIDE_OPTION = "--side"


def main() -> None:
    die_with_parent()
    # If memory runs out, Linux should kill this process and not the worker.
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")
    # Send stdout to the log, so that a library's output cannot corrupt the outcome.
    outcome_pipe = os.fdopen(os.dup(1), "w", encoding="utf-8")
    os.dup2(2, 1)
    gc.disable()  # A collection could land inside a sample, and would slow the imports.

    from benchyard.core.measurements import Outcome

    try:
        (_serve_side if SIDE_OPTION in sys.argv else _measure_case)(outcome_pipe)
    except Exception as error:
        outcome_pipe.write(Outcome.failed(_log_and_describe(error)).model_dump_json() + "\n")
    outcome_pipe.close()
    sys.stdout.flush()
    os._exit(0)  # Shutting the interpreter and LLVM down cleanly would only delay the result.


def _measure_case(outcome_pipe: TextIO) -> None:
    from benchyard.core.case_spec import CaseSpec
    from benchyard_worker.harness.measuring import measure
    from benchyard_worker.harness.memory_check import check_free_memory

    case = CaseSpec.model_validate_json(sys.stdin.buffer.read()).parse()
    check_free_memory(case)
    outcome_pipe.write(measure(case).model_dump_json())


def _serve_side(replies: TextIO) -> None:
    from benchyard_worker.harness.side import serve

    serve(sys.stdin, replies)


def _log_and_describe(error: Exception) -> str:
    from benchyard.core.errors import UserError

    if not isinstance(error, UserError):
        traceback.print_exception(error)
        return f"{type(error).__name__}: {error}"
    if error.__cause__:
        traceback.print_exception(error.__cause__)
    return str(error)


if __name__ == "__main__":
    main()
