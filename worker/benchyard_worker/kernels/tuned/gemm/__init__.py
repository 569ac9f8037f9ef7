"""Matrix multiplication (GEMM) for the numba backend. `planner.py` is the place to start."""
