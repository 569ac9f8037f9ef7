// A fused formula, with one thread for each element. formulas.py generates `apply`.

struct Operands {
    MatrixView of[INPUTS + OUTPUTS];
};

extern "C" __global__ void elementwise(Operands operands, Index rows, Index columns) {
    const Index element = thread_in_grid(), row = element / columns, column = element % columns;
    if (row >= rows) return;
    real inputs[INPUTS], outputs[OUTPUTS];
#pragma unroll
    for (int i = 0; i < INPUTS; ++i) inputs[i] = operands.of[i].at(row, column);
    apply(inputs, outputs);
#pragma unroll
    for (int i = 0; i < OUTPUTS; ++i) operands.of[INPUTS + i].at(row, column) = outputs[i];
}
