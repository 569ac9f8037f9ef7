"""The tuned constants of the GEMM planner, and the cost estimates that use them.

They affect only speed: the result is right whichever way an estimate falls.

The values are empirical. No script derives them, and the measurements behind single values were not
kept. The first set comes from two cores of an AMD Zen 3 (AVX2). The transposed order came later,
and its gain was measured with AVX-512: layers of 16 to 128 rows went from about 0.6 to 0.9 of the
peak. Nothing has been timed on Arm. To judge another value, run `python -m benchmarks.kernels
--workload fully-connected rnn` before and after, and again with `--seed` for untuned shapes.
"""

from benchyard_worker.kernels.tuned.compiler import VECTOR_BYTES
from benchyard_worker.kernels.tuned.gemm.dot_tiles import DOT_COLUMNS
from benchyard_worker.kernels.tuned.gemm.microkernel import PANEL_VECTORS, TILE_ROWS

# Cache blocking

# The length of a block along the depth (KC in BLIS). Six rows of A of this length still fit a
# 32 KiB L1, and longer blocks mean fewer passes over the output.
DEPTH_BLOCK_BYTES = 4096
# Up to this many columns of B, the depth block is twice as long. A is then hardly reused, and
# longer runs of it come faster from memory.
NARROW_B_COLUMNS = 24
# One block of B takes this fraction of a thread's L2, up to the limit below. The next block, A and
# the output need room too.
B_BLOCK_L2_FRACTION = 0.375
MAX_B_BLOCK_BYTES = 2**19
# A block of B that is packed during the call shares L2 with its source, so its size is halved.
# With more rows of A than this, the block is reused so often that it keeps its full size.
MAX_ROWS_FOR_HALF_BLOCKS = 16 * TILE_ROWS
# Nothing prefetches the first block of B while it is packed. With up to this many rows of A, that
# wait is noticeable, so the first block is only one tile wide.
MAX_ROWS_FOR_SMALL_FIRST_BLOCK = 400
# How many rows of a transposed A are packed at once.
PACKED_A_ROWS = 80 * TILE_ROWS

# Threads

# The least work that is worth another thread, in vector multiply-adds. It takes about a
# microsecond, which is what involving a thread costs.
_MIN_WORK_PER_THREAD = 8000
# With fewer rows of A than this, the time goes into loading B, so the work counts as this many.
_LOAD_BOUND_ROWS = 4
# What a thread pays to fetch one element of A or of B, in scalar multiply-adds. B costs more
# because it often comes from main memory, or has yet to be packed.
_A_ELEMENT_COST, _B_ELEMENT_COST = 4, 12
# If each thread gets more rows than this, the rows are split between threads in whole tiles.
MIN_ROWS_FOR_TILE_SPLIT = 16 * TILE_ROWS

# Dot products, which read an unpacked B in place

# Up to this many rows of A, the time is that of reading B once, so B is simply streamed.
MAX_ROWS_FOR_STREAMING = 3
# Up to this many rows of A, tiles of dot products are used if the depth is large enough.
_MAX_ROWS_FOR_DOTS = 32
# Large enough means this many vectors of depth for each row of A. Packing costs in proportion to
# the depth, while the dot products' final sums across lanes cost in proportion to the rows.
_DOT_DEPTH_VECTORS_PER_ROW = 2
# Up to this many rows of A, the depth block is halved, so that all the rows fit in L1 beside the
# current columns of B and the next ones.
MAX_DOT_ROWS_IN_L1 = 2 * DOT_COLUMNS
# The prefetch distance, in bytes of each of a tile's columns.
DOT_PREFETCH_BYTES = 1024
# In a low precision, the sums of this many columns are collected before they are narrowed.
NARROW_DOT_COLUMNS = 1024

# The transposed order, outᵀ = Bᵀ·Aᵀ, which packs A and reads B in place

_MIN_ROWS_FOR_TRANSPOSING = 12
# Packing one element takes as long as this many multiply-adds at the full vector rate. So packing B
# costs as much as this many more rows of A. Wider vectors speed up multiplying, but not packing.
_PACKING_COST = 20 if VECTOR_BYTES == 64 else 5
# Transposing one element of the output back costs as much as packing this many elements.
_OUTPUT_TRANSPOSE_COST = 2
# A tile only one vector wide stalls on its loads, and counts as wider by this many vectors.
_SINGLE_VECTOR_PENALTY = 0.35
# Dot products read B once more, which costs as much as this many rows. Each of their rows is slower
# than one of a tile by the factor, and ends with sums across lanes that cost this many vectors.
_DOT_READING_ROWS, _DOT_SLOWDOWN, _DOT_SUM_VECTORS = 2, 1.2, 4
# The packed A may be this many times the size of a block of B, since B only passes through L2.
TRANSPOSED_BLOCK_FACTOR = 1.5
# How many columns of B are multiplied before their outputs are transposed back.
TRANSPOSED_BLOCK_COLUMNS = 40 * TILE_ROWS
# If dot products follow, this many, so that those columns are still in L2.
TRANSPOSED_COLUMNS_BEFORE_DOTS = 8 * TILE_ROWS


def useful_threads(rows: int, columns: int, depth: int, lanes: int) -> int:
    work = max(rows, _LOAD_BOUND_ROWS) * columns * depth // lanes
    return max(1, work // _MIN_WORK_PER_THREAD)


def thread_cost(rows: int, columns: int) -> int:
    """What one thread's part of the output costs, in multiply-adds for each element of depth."""
    return rows * columns + _B_ELEMENT_COST * columns + _A_ELEMENT_COST * rows


def is_even_share(rows: int, columns: int, share: float) -> bool:
    """Whether a thread's part is near its share of the output, and is still compute-bound."""
    return rows >= 8 * TILE_ROWS and rows * columns <= 1.08 * share


def prefers_dots(rows: int, depth: int, lanes: int) -> bool:
    is_deep = depth >= _DOT_DEPTH_VECTORS_PER_ROW * rows * lanes
    return rows <= MAX_ROWS_FOR_STREAMING or (rows <= _MAX_ROWS_FOR_DOTS and is_deep)


def _dot_cost(rows: int, depth: int, lanes: int) -> float:
    """What these rows take as dot products, in rows at the full rate."""
    return rows and _DOT_READING_ROWS + rows * (_DOT_SLOWDOWN + _DOT_SUM_VECTORS * lanes / depth)


def rows_left_for_dots(rows: int, depth: int, lanes: int) -> int:
    """In the transposed order, those beyond the last whole vector, unless padding is cheaper."""
    left = rows % lanes if rows > lanes else 0
    return left if _dot_cost(left, depth, lanes) < lanes else 0


def prefers_transposed(rows: int, columns: int, depth: int, lanes: int) -> bool:
    """Compare the time of both orders. The bare multiply-adds of the GEMM count as 1.

    The usual order also packs B. The transposed order pads the rows of A to whole vectors, packs A
    and transposes the output back.
    """
    left = rows_left_for_dots(rows, depth, lanes)
    vectors = -(-(rows - left) // lanes)
    stall = _SINGLE_VECTOR_PENALTY * (vectors % PANEL_VECTORS == 1)
    multiplying = ((vectors + stall) * lanes + _dot_cost(left, depth, lanes)) / rows
    transposed = multiplying + _PACKING_COST * (1 / columns + _OUTPUT_TRANSPOSE_COST / depth)
    usual = 1 + _PACKING_COST / rows
    return rows >= _MIN_ROWS_FOR_TRANSPOSING and transposed < usual
