/* Runs XNNPACK's operators in turn, so that Python's call overhead does not count against it. */
#include <xnnpack.h>

long run_in_turn(xnn_operator_t *operators, long count, long next, long calls, pthreadpool_t pool) {
    for (long call = 0; call < calls; call++) {
        if (xnn_run_operator(operators[next], pool) != xnn_status_success) return -1;
        next = (next + 1) % count;
    }
    return next;
}
