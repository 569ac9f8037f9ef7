// A persistent kernel that runs a whole time loop. Each step multiplies a left operand (the hidden
// state, or its gradient) by the same weights, and then applies the cell's formula to the product's
// GATES blocks of WIDTH columns. It is fast because the weights are loaded only once, and no kernel
// is launched between steps.
//
// A block owns ROWS rows of the batch and UNITS hidden units, with all their gates. It keeps those
// columns of the weights in its registers from the first step to the last. GROUP blocks share the
// same rows, and wait only for each other between steps. Within a block the depth is cut into PARTS
// interleaved parts, and a thread holds one part (PART_VECTORS vectors) of THREAD_COLUMNS columns.
//
// The formula's outputs from FIRST_LEFT on are the next step's left operand. With VIA_SHARED they
// go straight into the shared memory of the group, which is then a single block or a cluster.
// Otherwise each block reads them back from global memory.

constexpr int COLUMNS = GATES * UNITS, SLOTS = (COLUMNS + THREAD_COLUMNS - 1) / THREAD_COLUMNS;
constexpr int ROW_VECTORS = PARTS * PART_VECTORS;  // One row of the left operand, zero-padded.
constexpr int LEFT_VECTORS = ROWS * ROW_VECTORS, LEFT_BUFFERS = VIA_SHARED ? 2 : 1;
// The matrices that `table` lists for each step.
constexpr int ENTRIES = 2 + INPUTS + OUTPUTS;
static_assert(SLOTS * PARTS <= THREADS && ROWS * UNITS <= THREADS && ENTRIES <= THREADS);
static_assert(SHARED_BYTES == (4 * ENTRIES + LEFT_BUFFERS * LEFT_VECTORS) * sizeof(Vector) +
                                  PARTS * ROWS * COLUMNS * sizeof(real));

// Copies the block's rows of the left operand to shared memory, with several loads in flight.
template <typename Chunk>
__device__ inline void load_rows(Chunk* shared, const MatrixView matrix, Index first_row) {
    constexpr int LENGTH = sizeof(Chunk) / sizeof(real), ROW_CHUNKS = ROW_VECTORS * LANES / LENGTH;
    constexpr int ROUNDS = (ROWS * ROW_CHUNKS + THREADS - 1) / THREADS;
    constexpr int IN_FLIGHT = ROUNDS < 8 ? ROUNDS : 8;
#pragma unroll 1
    for (int first = threadIdx.x; first < ROWS * ROW_CHUNKS; first += IN_FLIGHT * THREADS) {
        Chunk chunks[IN_FLIGHT] = {};
#pragma unroll
        for (int r = 0; r < IN_FLIGHT; ++r) {
            const int at = first + r * THREADS, row = at / ROW_CHUNKS, k = at % ROW_CHUNKS * LENGTH;
            if (row < ROWS && first_row + row < BATCH && k < DEPTH)
                chunks[r] = reinterpret_cast<const Chunk&>(matrix.at(first_row + row, k));
        }
#pragma unroll
        for (int r = 0; r < IN_FLIGHT; ++r)
            if (first + r * THREADS < ROWS * ROW_CHUNKS) shared[first + r * THREADS] = chunks[r];
    }
}

__device__ inline void load_left(Vector* shared, const MatrixView matrix, Index first_row) {
    if (IS_ALIGNED) load_rows(shared, matrix, first_row);
    else load_rows(shared->lane, matrix, first_row);
}

// Loads the formula's inputs that come neither from the product nor from the previous step.
__device__ inline void load_inputs(real* inputs, const MatrixView* operands, Index row, Index unit,
                                   bool with_state) {
#pragma unroll
    for (int i = 0; i < INPUTS; ++i)
        if ((i < FIRST_GATE || i >= FIRST_GATE + GATES) && (with_state || i != STATE_IN))
            inputs[i] = operands[i].at(row, unit);
}

// For each step, `table` lists the product's left operand, its output, and the formula's operands.
// Only the first `formula_steps` steps apply the formula.
extern "C" __global__ void __launch_bounds__(THREADS, 1) GROUP_ATTRIBUTE
time_loop(const MatrixView* __restrict__ table, Index steps, Index formula_steps,
          const real* __restrict__ weights, Index depth_stride, Index column_stride,
          const real* bias, unsigned long long* counters) {
    extern __shared__ Vector shared_memory[];
    // A ring buffer with four steps' entries of the table.
    MatrixView* const entries = reinterpret_cast<MatrixView*>(shared_memory);
    Vector* const left_buffers = shared_memory + 4 * ENTRIES;
    real* const partial = reinterpret_cast<real*>(left_buffers + LEFT_BUFFERS * LEFT_VECTORS);

    const int thread = threadIdx.x, first_unit = blockIdx.x % GROUP * UNITS;
    const Index first_row = Index(blockIdx.x / GROUP) * ROWS;
    Group group(counters);

    // In the product, this thread has a slot, which picks its columns, and a part of the depth.
    const int slot = thread % SLOTS, part = thread / SLOTS;
    Vector registers[THREAD_COLUMNS][PART_VECTORS];
#pragma unroll
    for (int e = 0; e < THREAD_COLUMNS; ++e) {
        const int column_in_block = slot + e * SLOTS, unit = first_unit + column_in_block % UNITS;
        const bool exists = part < PARTS && column_in_block < COLUMNS && unit < WIDTH;
        const real* column = weights + (column_in_block / UNITS * WIDTH + unit) * column_stride;
#pragma unroll
        for (int i = 0; i < PART_VECTORS; ++i)
#pragma unroll
            for (int lane = 0; lane < LANES; ++lane) {
                const int k = (i * PARTS + part) * LANES + lane;
                registers[e][i].lane[lane] = exists && k < DEPTH ? column[k * depth_stride] : 0;
            }
    }

    // In the formula, this thread has one row and one hidden unit.
    const int own_row = thread / UNITS, own_unit = thread % UNITS, unit = first_unit + own_unit;
    const Index row = first_row + own_row;
    const bool has_element = own_row < ROWS && row < BATCH && unit < WIDTH;
    real biases[GATES];
#pragma unroll
    for (int gate = 0; gate < GATES; ++gate)
        biases[gate] = bias && has_element ? bias[gate * WIDTH + unit] : 0;

    // Global loads are issued early: a step's inputs during the previous step, and its entries of
    // the table before that. The input STATE_IN is not loaded: it is the previous step's STATE_OUT.
    real next_inputs[INPUTS] = {};
    MatrixView next_entry = {};
    if (has_element) load_inputs(next_inputs, table + 2, row, unit, true);
    if (thread < ENTRIES) {
        entries[thread] = table[thread];
        entries[ENTRIES + thread] = table[ENTRIES + thread];
        if (steps > 2) next_entry = table[2 * ENTRIES + thread];
    }
    if (VIA_SHARED) {
        load_left(left_buffers, table[0], first_row);
        for (int at = thread; at < LEFT_VECTORS; at += THREADS)
            left_buffers[LEFT_VECTORS + at] = {};
    }
    __syncthreads();
    group.arrive();

#pragma unroll 1
    for (int step = 0; step < steps; ++step) {
        const MatrixView* const current = entries + step % 4 * ENTRIES;
        Vector* const left = left_buffers + step % LEFT_BUFFERS * LEFT_VECTORS;
        const bool has_formula = has_element && step < formula_steps;
        real inputs[INPUTS], outputs[OUTPUTS] = {};
#pragma unroll
        for (int i = 0; i < INPUTS; ++i) inputs[i] = next_inputs[i];
        if (has_element && step + 1 < formula_steps)
            load_inputs(next_inputs, entries + (step + 1) % 4 * ENTRIES + 2, row, unit, false);
        if (thread < ENTRIES) {
            entries[(step + 2) % 4 * ENTRIES + thread] = next_entry;
            if (step + 3 < steps) next_entry = table[(step + 3) * ENTRIES + thread];
        }

        group.wait();
        if (!VIA_SHARED) {
            load_left(left, current[0], first_row);
            __syncthreads();
        }
        if (part < PARTS) {
#pragma unroll 2
            for (int r = 0; r < ROWS; ++r) {
                Vector sums[THREAD_COLUMNS] = {};
#pragma unroll
                for (int i = 0; i < PART_VECTORS; ++i) {
                    const Vector x = left[r * ROW_VECTORS + i * PARTS + part];
#pragma unroll
                    for (int e = 0; e < THREAD_COLUMNS; ++e)
#pragma unroll
                        for (int lane = 0; lane < LANES; ++lane)
                            sums[e].lane[lane] += x.lane[lane] * registers[e][i].lane[lane];
                }
#pragma unroll
                for (int e = 0; e < THREAD_COLUMNS; ++e) {
                    real sum = sums[e].lane[0];
#pragma unroll
                    for (int lane = 1; lane < LANES; ++lane) sum += sums[e].lane[lane];
                    if (slot + e * SLOTS < COLUMNS)
                        partial[(part * ROWS + r) * COLUMNS + slot + e * SLOTS] = sum;
                }
            }
        }
        __syncthreads();  // The partial sums are complete.

        if (has_element) {
#pragma unroll
            for (int gate = 0; gate < GATES; ++gate) {
                real sum = biases[gate];
#pragma unroll 16
                for (int p = 0; p < PARTS; ++p)
                    sum += partial[(p * ROWS + own_row) * COLUMNS + gate * UNITS + own_unit];
                inputs[FIRST_GATE + gate] = sum;
            }
            apply(inputs, outputs);
#pragma unroll
            for (int i = 0; i < INPUTS; ++i)
                if (i == STATE_IN) next_inputs[i] = outputs[STATE_OUT];
        }
        const bool is_last = step + 1 == steps;
        if (has_element && !is_last) {
            real* const next = left_buffers[(step + 1) % LEFT_BUFFERS * LEFT_VECTORS].lane;
#pragma unroll
            for (int j = 0; j < DEPTH / WIDTH; ++j) {
                const int output = FIRST_LEFT + j, k = j * WIDTH + unit;
                if (VIA_SHARED)
                    group.share(next + own_row * ROW_VECTORS * LANES + k, outputs[output]);
                else current[2 + INPUTS + output].at(row, unit) = outputs[output];
            }
        }
        if (!is_last) group.arrive();

        // These stores come after `arrive`, because no other thread of this kernel reads them.
#pragma unroll
        for (int gate = 0; gate < GATES; ++gate)
            if (has_element) current[1].at(row, gate * WIDTH + unit) = inputs[FIRST_GATE + gate];
#pragma unroll
        for (int i = 0; i < OUTPUTS; ++i) {
            const bool is_left = FIRST_LEFT <= i && i < FIRST_LEFT + DEPTH / WIDTH;
            if (has_formula && (VIA_SHARED || is_last || !is_left))
                current[2 + INPUTS + i].at(row, unit) = outputs[i];
        }
    }
}
