// The `Group` of time_loop.cu for a block that has its rows to itself.
//
// Every thread of a group calls `arrive` and `wait` in turn. What any of them wrote before `arrive`
// is visible to all after `wait`. `share` writes to this place in each block's shared memory.

#define GROUP_ATTRIBUTE

struct Group {
    __device__ Group(unsigned long long*) {}
    __device__ void arrive() {}
    __device__ void wait() { __syncthreads(); }
    __device__ void share(real* place, real value) { *place = value; }
};
