"""The choices that only a measurement can settle. `python -m benchmarks.gpu` tries others."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Tuning:
    graphs: bool = True  # Replay launches from CUDA graphs, so that Python sets no pace.
    stream_threads: int = 512  # In a block; a power of two.
    stream_vectors: int = 1  # Of 16 bytes, for each thread and array.
    dot_vectors: int = 4
    dot_threads_per_multiprocessor: int = 2048
    im2col_threads: int = 256
    im2col_elements: int = 8  # A thread takes positions enough to write about this many.
    product_candidates: int = 8  # How many of the algorithms that cuBLAS suggests are timed.
    # For a time loop in one kernel.
    loop_threads: int = 256  # In a block, at most. That leaves each thread 255 registers.
    loop_register_bytes: int = 512  # Of weights, for each thread.
    loop_columns_per_thread: int = 2
    loop_clusters: bool = True  # Where the card has thread block clusters.
