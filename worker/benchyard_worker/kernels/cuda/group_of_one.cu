// The `Group` of time_loop.cu for a single block.
//
// A `Group` is a barrier across the blocks that work on the same rows of the batch. Every thread
// calls `arrive` and `wait` alternately. Whatever any thread wrote before `arrive` is visible to
// all after `wait`. `share` writes a value to the same place in every block's shared memory.

#define GROUP_ATTRIBUTE

struct Group {
    __device__ Group(unsigned long long*) {}
    __device__ void arrive() {}
    __device__ void wait() { __syncthreads(); }
    __device__ void share(real* place, real value) { *place = value; }
};
