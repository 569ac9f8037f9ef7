"""The measuring process. It reads a case from stdin, and writes the outcome to stdout."""

import gc
import os
import sys
import traceback
from contextlib import suppress
from pathlib import Path

from benchyard_worker.harness.parent_death import die_with_parent


def main() -> None:
    die_with_parent()
    # If memory runs out, Linux should kill this process and not the worker.
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")
    # Send stdout to the log, so that a library's output cannot corrupt the outcome.
    outcome_pipe = os.fdopen(os.dup(1), "w", encoding="utf-8")
    os.dup2(2, 1)
    gc.disable()  # A collection could land inside a sample, and would slow the imports.

    from benchyard.core.errors import UserError
    from benchyard.core.measurements import Outcome
    from benchyard.core.protocol import CaseSpec
    from benchyard_worker.harness.measuring import measure
    from benchyard_worker.harness.memory_check import check_free_memory

    try:
        case = CaseSpec.model_validate_json(sys.stdin.buffer.read()).parse()
        check_free_memory(case)
        outcome = measure(case)
    except UserError as error:
        if error.__cause__:
            traceback.print_exception(error.__cause__)
        outcome = Outcome.failed(str(error))
    except Exception as error:
        traceback.print_exc()
        outcome = Outcome.failed(f"{type(error).__name__}: {error}")
    outcome_pipe.write(outcome.model_dump_json())
    outcome_pipe.close()
    sys.stdout.flush()
    os._exit(0)  # Shutting the interpreter and LLVM down cleanly would only delay the result.


if __name__ == "__main__":
    main()
