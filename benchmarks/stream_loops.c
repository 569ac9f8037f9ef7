/* The peer: STREAM as plain OpenMP loops. Build with -O3 -march=native -fopenmp -DREAL=double.
 *
 * Each kernel comes in two forms, and the benchmark takes the faster: a parallel region for each
 * call, as is the custom, and one region around all calls with no barrier between them, which is
 * how Benchyard's kernels run. */
#include <omp.h>

#define PRAGMA(text) _Pragma(#text)
#define FORGET_MEMORY __asm__ volatile("" ::: "memory")
#define ARGUMENTS \
    REAL *restrict a, REAL *restrict b, REAL *restrict c, REAL s, long n, long calls, int threads

#define KERNEL(name, clause, statement)                                              \
    double name##_forked(ARGUMENTS) {                                                \
        REAL sum = 0;                                                                \
        double start = omp_get_wtime();                                              \
        for (long call = 0; call < calls; call++) {                                  \
            PRAGMA(omp parallel for simd schedule(static) num_threads(threads) clause) \
            for (long i = 0; i < n; i++) statement;                                  \
        }                                                                            \
        sink = sum;                                                                  \
        return omp_get_wtime() - start;                                              \
    }                                                                                \
    double name##_resident(ARGUMENTS) {                                              \
        double start = 0;                                                            \
        PRAGMA(omp parallel num_threads(threads)) {                                  \
            long rank = omp_get_thread_num(), line = 64 / sizeof(REAL);              \
            long first = n * rank / threads / line * line;                           \
            long end = rank + 1 == threads ? n : n * (rank + 1) / threads / line * line; \
            REAL sum = 0;                                                            \
            PRAGMA(omp barrier)                                                      \
            if (rank == 0) start = omp_get_wtime();                                  \
            for (long call = 0; call < calls; call++) {                              \
                PRAGMA(omp simd clause)                                              \
                for (long i = first; i < end; i++) statement;                        \
                FORGET_MEMORY;                                                       \
            }                                                                        \
            sink = sum;                                                              \
        }                                                                            \
        return omp_get_wtime() - start;                                              \
    }

static volatile REAL sink;

KERNEL(copy, , c[i] = a[i])
KERNEL(mul, , b[i] = s * c[i])
KERNEL(add, , c[i] = a[i] + b[i])
KERNEL(triad, , a[i] = b[i] + s * c[i])
KERNEL(dot, reduction(+ : sum), sum += a[i] * b[i])
KERNEL(nstream, , a[i] += b[i] + s * c[i])
