"""What the numba backend's kernels share: SIMD vectors, GEMM, fused formulas and programs."""
