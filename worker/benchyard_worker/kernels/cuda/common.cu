// Comes before every kernel, after `real` and the kernel's constants.

typedef long long Index;

constexpr int LANES = 16 / sizeof(real);

// One 16-byte access.
struct alignas(16) Vector {
    real lane[LANES];
};

// A matrix in global memory with contiguous rows. With a step of zero, one row stands for all.
struct alignas(16) Rows {
    real* start;
    Index step;

    __device__ real& at(Index row, Index column) const {
        real* const address = start + row * step + column;
        __builtin_assume(__isGlobal(address));  // So that it cannot overlap shared memory.
        return *address;
    }
};

__device__ inline Index thread_in_grid() { return Index(blockIdx.x) * blockDim.x + threadIdx.x; }

// Within 2 ulp in float32. A plain division branches, which keeps several gates from overlapping.
__device__ inline float reciprocal(float x) { return __fdividef(1, x); }
__device__ inline double reciprocal(double x) { return 1 / x; }
