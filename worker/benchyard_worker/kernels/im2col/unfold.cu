// im2col in one pass, straight from the unpadded images.
//
// A thread takes THREAD_POSITIONS output positions of one channel, and writes each position's whole
// window. Neighbouring threads write neighbouring elements of every row of the matrix, so stores
// coalesce, and their overlapping reads hit the L1 cache. The sizes are compile-time constants, so
// no division is left in the code.

constexpr Index PLANE = OUT_HEIGHT * OUT_WIDTH, POSITIONS = BATCH * PLANE;
constexpr int WINDOW = KERNEL_HEIGHT * KERNEL_WIDTH, IN_FLIGHT = WINDOW < 9 ? WINDOW : 9;

extern "C" __global__ void __launch_bounds__(THREADS)
unfold(real* __restrict__ matrix, const real* __restrict__ images) {
    const Index channel = blockIdx.x / unsigned(TILES), tile = blockIdx.x % unsigned(TILES);
    const Index first = tile * THREADS * THREAD_POSITIONS + threadIdx.x;
    real* const rows = matrix + channel * WINDOW * POSITIONS + first;

    // The index of the window's top left corner, which may lie in the padding.
    Index corner[THREAD_POSITIONS];
    int top[THREAD_POSITIONS], left[THREAD_POSITIONS];
    bool exists[THREAD_POSITIONS];
#pragma unroll
    for (int e = 0; e < THREAD_POSITIONS; ++e) {
        const unsigned long long position = first + e * THREADS, in_plane = position % PLANE;
        const Index image = position / PLANE;
        exists[e] = position < POSITIONS;
        top[e] = Index(in_plane / OUT_WIDTH) * ROW_STRIDE - PADDING_TOP;
        left[e] = Index(in_plane % OUT_WIDTH) * COLUMN_STRIDE - PADDING_LEFT;
        corner[e] = ((image * CHANNELS + channel) * HEIGHT + top[e]) * WIDTH + left[e];
    }

    // IN_FLIGHT elements of the window are loaded before any is stored, so that the loads overlap.
#pragma unroll 6
    for (int start = 0; start < WINDOW; start += IN_FLIGHT) {
        real values[IN_FLIGHT][THREAD_POSITIONS];
#pragma unroll
        for (int r = 0; r < IN_FLIGHT; ++r) {
            const int i = (start + r) / int(KERNEL_WIDTH), j = (start + r) % int(KERNEL_WIDTH);
#pragma unroll
            for (int e = 0; e < THREAD_POSITIONS; ++e) {
                const bool inside = exists[e] & (start + r < WINDOW) &
                                    (unsigned(top[e] + i) < unsigned(HEIGHT)) &
                                    (unsigned(left[e] + j) < unsigned(WIDTH));
                values[r][e] = inside ? images[corner[e] + i * WIDTH + j] : 0;
            }
        }
#pragma unroll
        for (int r = 0; r < IN_FLIGHT; ++r)
#pragma unroll
            for (int e = 0; e < THREAD_POSITIONS; ++e)
                if (exists[e] & (start + r < WINDOW))
                    rows[(start + r) * POSITIONS + e * THREADS] = values[r][e];
    }
}
