// CHAINS independent sums in each thread's registers, which hide the latency of a multiply-add.

extern "C" __global__ void multiply_add(real* totals, real factor) {
    const Index thread = thread_in_grid();
    const real value = 1 + thread % DISTINCT_VALUES;
    real sums[CHAINS];
#pragma unroll
    for (int chain = 0; chain < CHAINS; ++chain) sums[chain] = chain;
#pragma unroll 64
    for (int round = 0; round < int(ROUNDS); ++round)
#pragma unroll
        for (int chain = 0; chain < CHAINS; ++chain) sums[chain] = fma(value, factor, sums[chain]);
    real total = 0;
#pragma unroll
    for (int chain = 0; chain < CHAINS; ++chain) total += sums[chain];
    totals[thread] = total;
}
