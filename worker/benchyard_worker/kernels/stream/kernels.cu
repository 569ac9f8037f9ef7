// STREAM in one pass, with 16-byte accesses. A block takes one contiguous tile, with VECTORS
// vectors for each thread, and loads all of it before it stores. The first threads of the grid also
// handle the few elements after the last whole vector.
//
// cuda/common.cu defines Vector, LANES and Index. on_cupy.py sets THREADS, VECTORS and DOT_VECTORS.

template <typename Formula>
__device__ inline void stream(Vector* out, const Vector* a, const Vector* b, const Vector* c,
                              Index n, Formula formula) {
    const Index vectors = n / LANES, first = Index(blockIdx.x) * THREADS * VECTORS + threadIdx.x;
    Vector results[VECTORS];
#pragma unroll
    for (int v = 0; v < VECTORS; ++v) {
        const Index i = first + v * THREADS;
        if (i >= vectors) break;
        const Vector x = a[i], y = b[i], z = c[i];
#pragma unroll
        for (int l = 0; l < LANES; ++l)
            results[v].lane[l] = formula(x.lane[l], y.lane[l], z.lane[l]);
    }
#pragma unroll
    for (int v = 0; v < VECTORS; ++v)
        if (first + v * THREADS < vectors) out[first + v * THREADS] = results[v];
    if (first < n % LANES)
        out[vectors].lane[first] =
            formula(a[vectors].lane[first], b[vectors].lane[first], c[vectors].lane[first]);
}

// A kernel that reads fewer than three arrays repeats one, and the compiler drops the unused load.
#define KERNEL(name, out, first, second, third, expression)                                \
    extern "C" __global__ void __launch_bounds__(THREADS)                                  \
    stream_##name(Vector* __restrict__ a, Vector* __restrict__ b, Vector* __restrict__ c,  \
                  real s, Index n) {                                                       \
        stream(out, first, second, third, n, [s](real x, real y, real z) { return expression; }); \
    }

KERNEL(copy, c, a, a, a, x)
KERNEL(mul, b, c, c, c, s * x)
KERNEL(add, c, a, b, b, x + y)
KERNEL(triad, a, b, c, c, x + s * y)
KERNEL(nstream, a, a, b, c, x + (y + s * z))

__device__ inline double sum_over_block(double value) {
    __shared__ double sums[THREADS];
    sums[threadIdx.x] = value;
    __syncthreads();
    for (int half = THREADS / 2; half > 0; half /= 2) {
        if (threadIdx.x < half) sums[threadIdx.x] += sums[threadIdx.x + half];
        __syncthreads();
    }
    return sums[0];
}

// A grid that just fills the GPU loops over the tiles. Each thread sums its terms of one tile in
// `real`, and everything after that is summed in double. The last block to finish adds up all the
// blocks' sums, in a fixed order. `finished` wraps to zero for the next call.
extern "C" __global__ void __launch_bounds__(THREADS)
stream_dot(const Vector* __restrict__ a, const Vector* __restrict__ b, Index n,
           volatile double* block_sums, unsigned* finished, double* result) {
    const Index vectors = n / LANES, tile = THREADS * DOT_VECTORS;
    const Index first = Index(blockIdx.x) * tile + threadIdx.x;
    double sum = first < n % LANES ? a[vectors].lane[first] * b[vectors].lane[first] : 0;
    for (Index start = first; start < vectors; start += gridDim.x * tile) {
        Vector x[DOT_VECTORS] = {}, y[DOT_VECTORS] = {};
#pragma unroll
        for (int v = 0; v < DOT_VECTORS; ++v) {
            const Index i = start + v * THREADS;
            if (i < vectors) x[v] = a[i], y[v] = b[i];
        }
        real tile_sum = 0;
#pragma unroll
        for (int v = 0; v < DOT_VECTORS; ++v)
#pragma unroll
            for (int l = 0; l < LANES; ++l) tile_sum += x[v].lane[l] * y[v].lane[l];
        sum += tile_sum;
    }
    sum = sum_over_block(sum);

    __shared__ bool is_last;
    if (threadIdx.x == 0) {
        block_sums[blockIdx.x] = sum;
        __threadfence();
        is_last = atomicInc(finished, gridDim.x - 1) == gridDim.x - 1;
        __threadfence();
    }
    __syncthreads();
    if (!is_last) return;
    sum = 0;
    for (unsigned block = threadIdx.x; block < gridDim.x; block += THREADS)
        sum += block_sums[block];
    sum = sum_over_block(sum);
    if (threadIdx.x == 0) *result = sum;
}
