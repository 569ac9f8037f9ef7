// The `Group` of time_loop.cu for blocks that count their arrivals in global memory. The whole grid
// must be resident at once. See group_of_one.cu.

#define GROUP_ATTRIBUTE

struct Group {
    // It only ever grows, from one launch to the next too. Each group's is on a line of its own.
    unsigned long long* const counter;
    unsigned long long expected = 0;

    __device__ Group(unsigned long long* counters) : counter(counters + blockIdx.x / GROUP * 16) {
        // Others of the group may have arrived once already, but never all of them.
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
