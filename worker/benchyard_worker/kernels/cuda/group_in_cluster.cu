// The `Group` of time_loop.cu for a thread block cluster, from sm_90 on. See group_of_one.cu.

#define GROUP_ATTRIBUTE __cluster_dims__(GROUP, 1, 1)

struct Group {
    __device__ Group(unsigned long long*) {}
    __device__ void arrive() { asm volatile("barrier.cluster.arrive;" ::: "memory"); }
    __device__ void wait() { asm volatile("barrier.cluster.wait;" ::: "memory"); }

    __device__ void share(real* place, real value) {
        const unsigned own = __cvta_generic_to_shared(place);
#pragma unroll
        for (int block = 0; block < GROUP; ++block) {
            unsigned theirs;
            asm("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(theirs) : "r"(own), "r"(block));
            store(theirs, value);
        }
    }

    __device__ static void store(unsigned address, float value) {
        asm volatile("st.shared::cluster.f32 [%0], %1;" ::"r"(address), "f"(value) : "memory");
    }
    __device__ static void store(unsigned address, double value) {
        asm volatile("st.shared::cluster.f64 [%0], %1;" ::"r"(address), "d"(value) : "memory");
    }
};
