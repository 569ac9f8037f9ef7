// The small kernels of a layer or a network that are neither a GEMM nor a formula.

extern "C" __global__ void
sgd_update(real* values, const real* gradient, const real* rate, Index n) {
    const Index i = thread_in_grid();
    if (i < n) values[i] -= *rate * gradient[i];
}

extern "C" __global__ void clamp_values(real* values, const real* bounds, Index n) {
    const Index i = thread_in_grid();
    if (i < n) values[i] = clamped(values[i], bounds[0], bounds[1]);
}

// Launch it with a single thread: there are only a few classes.
extern "C" __global__ void cross_entropy(real* loss, real* logits, Index classes, Index target) {
    real largest = logits[0], total = 0;
    for (Index i = 1; i < classes; ++i) largest = logits[i] > largest ? logits[i] : largest;
    for (Index i = 0; i < classes; ++i) total += exp(logits[i] - largest);
    *loss += log(total) + (largest - logits[target]);
    for (Index i = 0; i < classes; ++i)
        logits[i] = exp(logits[i] - largest) / total - (i == target);
}
