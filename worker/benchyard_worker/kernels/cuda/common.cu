// Every module starts with this file, after the definitions of `real` and of its constants.

typedef long long Index;

constexpr int LANES = 16 / sizeof(real);

// One 16-byte access.
struct alignas(16) Vector {
    real lane[LANES];
};

// A matrix in global memory with contiguous rows. A stride of zero repeats one row.
struct alignas(16) MatrixView {
    real* start;
    Index stride;

    __device__ real& at(Index row, Index column) const {
        real* const address = start + row * stride + column;
        // Tells the compiler that it cannot alias shared memory.
        __builtin_assume(__isGlobal(address));
        return *address;
    }
};

__device__ inline Index thread_in_grid() { return Index(blockIdx.x) * blockDim.x + threadIdx.x; }

// NaN stays NaN.
__device__ inline real clamped(real value, real low, real high) {
    return value < low ? low : value > high ? high : value;
}

// Accurate to 2 ulp in float32. A plain division branches, which stops the instructions of several
// gates from overlapping.
__device__ inline float reciprocal(float x) { return __fdividef(1, x); }
__device__ inline double reciprocal(double x) { return 1 / x; }
