"""What the numba backend's kernels share: vectors, products, fused formulas and programs."""
