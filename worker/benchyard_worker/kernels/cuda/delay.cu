// Keeps the GPU busy, without touching its memory, while the host queues a sample.

extern "C" __global__ void delay(Index cycles) {
    for (const Index start = clock64(); clock64() - start < cycles;) {}
}
