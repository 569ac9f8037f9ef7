// The `Group` of time_loop.cu for blocks that synchronise through a counter in global memory. All
// blocks of the grid must be resident at once. See group_of_one.cu.

#define GROUP_ATTRIBUTE

struct Group {
    // The counter is never reset, even between launches. Each group's has a cache line to itself.
    unsigned long long* const counter;
    unsigned long long expected = 0;

    __device__ Group(unsigned long long* counters) : counter(counters + blockIdx.x / GROUP * 16) {
        // Round down: other blocks of the group may have arrived already, but never all of them.
        if (!threadIdx.x) expected = arrivals() / GROUP * GROUP;
    }

    __device__ void arrive() {
        __syncthreads();
        if (!threadIdx.x) count_arrival();
        expected += GROUP;
    }

    __device__ void wait() {
        while (!threadIdx.x && arrivals() < expected) {}
        __syncthreads();
    }

    __device__ void share(real*, real) {}

#if __CUDA_ARCH__ >= 700
    __device__ void count_arrival() {
        asm volatile("red.release.gpu.global.add.u64 [%0], 1;" ::"l"(counter) : "memory");
    }
    __device__ unsigned long long arrivals() {
        unsigned long long count;
        asm volatile("ld.acquire.gpu.global.u64 %0, [%1];" : "=l"(count) : "l"(counter) : "memory");
        return count;
    }
#else
    __device__ void count_arrival() {
        __threadfence();
        atomicAdd(counter, 1);
    }
    __device__ unsigned long long arrivals() {
        const unsigned long long count = atomicAdd(counter, 0);
        __threadfence();
        return count;
    }
#endif
};
