"""Launch settings that were chosen by measuring. `python -m benchmarks.gpu` tries other values."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Tuning:
    graphs: bool = True  # Replay launches from CUDA graphs, to leave out Python's overhead.
    stream_threads: int = 512  # Threads per block. It must be a power of two.
    stream_vectors: int = 1  # 16-byte vectors that each thread loads from each array.
    dot_vectors: int = 4
    dot_threads_per_multiprocessor: int = 2048
    im2col_threads: int = 256
    im2col_elements: int = 8  # Each thread writes about this many elements.
    product_candidates: int = 8  # How many of the algorithms that cuBLAS suggests are timed.
    # These are for a time loop that is fused into one kernel.
    loop_threads: int = 256  # The most threads per block. Each of 256 can have 255 registers.
    loop_register_bytes: int = 512  # The most bytes of weights in one thread's registers.
    loop_columns_per_thread: int = 2
    loop_clusters: bool = True  # Use thread block clusters, if the GPU has them.
