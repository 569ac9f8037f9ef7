"""What the cupy backend's kernels share: compiling, launching, GEMM and CUDA graphs."""
