// A whole time loop in one kernel. Each step multiplies by the same weights, and then applies a
// formula to the product's GATES blocks of WIDTH columns.
//
// A block owns ROWS rows of the batch and UNITS hidden units, with all their gates, and keeps those
// columns of the weights in its registers from the first step to the last. GROUP blocks share the
// same rows, and wait only for each other between steps. A thread holds EACH columns, over one of
// PARTS interleaved parts of their depth: SHARE vectors of each column.
//
// The formula's outputs from FIRST_LEFT on are the next product's left side. With IS_DIRECT they go
// straight into the shared memory of the group, which is then a single block or a cluster.
// Otherwise each block reads them back from global memory.

constexpr int COLUMNS = GATES * UNITS, SLOTS = (COLUMNS + EACH - 1) / EACH;
constexpr int ROW_VECTORS = PARTS * SHARE;  // One row of the left side, padded with zeros.
constexpr int LEFT_VECTORS = ROWS * ROW_VECTORS, LEFT_BUFFERS = IS_DIRECT ? 2 : 1;
constexpr int ENTRIES = 2 + INPUTS + OUTPUTS;
static_assert(SLOTS * PARTS <= THREADS && ROWS * UNITS <= THREADS && ENTRIES <= THREADS);
static_assert(SHARED_BYTES == (4 * ENTRIES + LEFT_BUFFERS * LEFT_VECTORS) * sizeof(Vector) +
                                  PARTS * ROWS * COLUMNS * sizeof(real));

// Copies the block's rows of the left side to shared memory, several loads at a time.
template <typename Piece>
__device__ inline void load_rows(Piece* shared, const Rows matrix, Index first_row) {
    constexpr int LENGTH = sizeof(Piece) / sizeof(real), IN_ROW = ROW_VECTORS * LANES / LENGTH;
    constexpr int ROUNDS = (ROWS * IN_ROW + THREADS - 1) / THREADS, RUN = ROUNDS < 8 ? ROUNDS : 8;
#pragma unroll 1
    for (int first = threadIdx.x; first < ROWS * IN_ROW; first += RUN * THREADS) {
        Piece pieces[RUN] = {};
#pragma unroll
        for (int r = 0; r < RUN; ++r) {
            const int at = first + r * THREADS, row = at / IN_ROW, k = at % IN_ROW * LENGTH;
            if (row < ROWS && first_row + row < BATCH && k < DEPTH)
                pieces[r] = reinterpret_cast<const Piece&>(matrix.at(first_row + row, k));
        }
#pragma unroll
        for (int r = 0; r < RUN; ++r)
            if (first + r * THREADS < ROWS * IN_ROW) shared[first + r * THREADS] = pieces[r];
    }
}

__device__ inline void load_left(Vector* shared, const Rows matrix, Index first_row) {
    if (IS_ALIGNED) load_rows(shared, matrix, first_row);
    else load_rows(shared->lane, matrix, first_row);
}

// Those that neither the product nor the step before gives.
__device__ inline void load_inputs(real* inputs, const Rows* operands, Index row, Index unit,
                                   bool with_state) {
#pragma unroll
    for (int i = 0; i < INPUTS; ++i)
        if ((i < FIRST_GATE || i >= FIRST_GATE + GATES) && (with_state || i != STATE_IN))
            inputs[i] = operands[i].at(row, unit);
}

// For each step the table has the product's left side, its output, and the formula's operands.
// Only the first `formulas` steps have a formula.
extern "C" __global__ void __launch_bounds__(THREADS, 1) GROUP_ATTRIBUTE
time_loop(const Rows* __restrict__ table, Index steps, Index formulas,
          const real* __restrict__ weights, Index down, Index across, const real* bias,
          unsigned long long* counters) {
    extern __shared__ Vector shared_memory[];
    Rows* const entries = reinterpret_cast<Rows*>(shared_memory);  // For four steps in turn.
    Vector* const lefts = shared_memory + 4 * ENTRIES;
    real* const partial = reinterpret_cast<real*>(lefts + LEFT_BUFFERS * LEFT_VECTORS);

    const int thread = threadIdx.x, first_unit = blockIdx.x % GROUP * UNITS;
    const Index first_row = Index(blockIdx.x / GROUP) * ROWS;
    Group group(counters);

    // In the product, this thread has a slot and a part.
    const int slot = thread % SLOTS, part = thread / SLOTS;
    Vector held[EACH][SHARE];
#pragma unroll
    for (int e = 0; e < EACH; ++e) {
        const int own = slot + e * SLOTS, unit = first_unit + own % UNITS;
        const bool exists = part < PARTS && own < COLUMNS && unit < WIDTH;
        const real* column = weights + (own / UNITS * WIDTH + unit) * across;
#pragma unroll
        for (int i = 0; i < SHARE; ++i)
#pragma unroll
            for (int lane = 0; lane < LANES; ++lane) {
                const int k = (i * PARTS + part) * LANES + lane;
                held[e][i].lane[lane] = exists && k < DEPTH ? column[k * down] : 0;
            }
    }

    // In the formula, it has a row and a unit.
    const int own_row = thread / UNITS, own_unit = thread % UNITS, unit = first_unit + own_unit;
    const Index row = first_row + own_row;
    const bool has_element = own_row < ROWS && row < BATCH && unit < WIDTH;
    real biases[GATES];
#pragma unroll
    for (int gate = 0; gate < GATES; ++gate)
        biases[gate] = bias && has_element ? bias[gate * WIDTH + unit] : 0;

    // What a step reads from global memory is fetched during the step before: its inputs, and
    // earlier still its entries of the table. Only STATE_IN is the output STATE_OUT of that step.
    real next_inputs[INPUTS] = {};
    Rows next_entry = {};
    if (has_element) load_inputs(next_inputs, table + 2, row, unit, true);
    if (thread < ENTRIES) {
        entries[thread] = table[thread];
        entries[ENTRIES + thread] = table[ENTRIES + thread];
        if (steps > 2) next_entry = table[2 * ENTRIES + thread];
    }
    if (IS_DIRECT) {
        load_left(lefts, table[0], first_row);
        for (int at = thread; at < LEFT_VECTORS; at += THREADS) lefts[LEFT_VECTORS + at] = {};
    }
    __syncthreads();
    group.arrive();

#pragma unroll 1
    for (int step = 0; step < steps; ++step) {
        const Rows* const now = entries + step % 4 * ENTRIES;
        Vector* const left = lefts + step % LEFT_BUFFERS * LEFT_VECTORS;
        const bool has_formula = has_element && step < formulas;
        real inputs[INPUTS], outputs[OUTPUTS] = {};
#pragma unroll
        for (int i = 0; i < INPUTS; ++i) inputs[i] = next_inputs[i];
        if (has_element && step + 1 < formulas)
            load_inputs(next_inputs, entries + (step + 1) % 4 * ENTRIES + 2, row, unit, false);
        if (thread < ENTRIES) {
            entries[(step + 2) % 4 * ENTRIES + thread] = next_entry;
            if (step + 3 < steps) next_entry = table[(step + 3) * ENTRIES + thread];
        }

        group.wait();
        if (!IS_DIRECT) {
            load_left(left, now[0], first_row);
            __syncthreads();
        }
        if (part < PARTS) {
#pragma unroll 2
            for (int r = 0; r < ROWS; ++r) {
                Vector sums[EACH] = {};
#pragma unroll
                for (int i = 0; i < SHARE; ++i) {
                    const Vector x = left[r * ROW_VECTORS + i * PARTS + part];
#pragma unroll
                    for (int e = 0; e < EACH; ++e)
#pragma unroll
                        for (int lane = 0; lane < LANES; ++lane)
                            sums[e].lane[lane] += x.lane[lane] * held[e][i].lane[lane];
                }
#pragma unroll
                for (int e = 0; e < EACH; ++e) {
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
            real* const next = lefts[(step + 1) % LEFT_BUFFERS * LEFT_VECTORS].lane;
#pragma unroll
            for (int j = 0; j < DEPTH / WIDTH; ++j) {
                const int output = FIRST_LEFT + j, k = j * WIDTH + unit;
                if (IS_DIRECT) group.share(next + own_row * ROW_VECTORS * LANES + k, outputs[output]);
                else now[2 + INPUTS + output].at(row, unit) = outputs[output];
            }
        }
        if (!is_last) group.arrive();

        // No other thread of this kernel reads these, so the group does not wait for them.
#pragma unroll
        for (int gate = 0; gate < GATES; ++gate)
            if (has_element) now[1].at(row, gate * WIDTH + unit) = inputs[FIRST_GATE + gate];
#pragma unroll
        for (int i = 0; i < OUTPUTS; ++i) {
            const bool is_left = FIRST_LEFT <= i && i < FIRST_LEFT + DEPTH / WIDTH;
            if (has_formula && (IS_DIRECT || is_last || !is_left))
                now[2 + INPUTS + i].at(row, unit) = outputs[i];
        }
    }
}
