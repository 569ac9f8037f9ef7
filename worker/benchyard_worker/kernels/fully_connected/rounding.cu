// Turns a layer's 32-bit sums into its output: adds the bias, clamps, and rounds once.
//
// A row of `sums` has `stride` elements, which is a multiple of four, and a row of y has `columns`.
// Each thread takes four neighbours. CUDA's 16-bit types need headers, so y holds their bits.

template <typename T> struct alignas(4 * sizeof(T)) Four {
    T of[4];
};

template <typename Output, typename Sum, typename Convert>
__device__ inline void write_output(Output* y, const Sum* sums, const Sum* bias, unsigned rows,
                                    unsigned columns, unsigned stride, Convert convert) {
    const unsigned first = 4 * thread_in_grid(), row = first / stride, column = first % stride;
    if (row >= rows || column >= columns) return;
    const Four<Sum> own = *reinterpret_cast<const Four<Sum>*>(sums + first);
    Output* const target = y + row * columns + column;
    if (columns % 4 == 0) {
        const Four<Sum> added = *reinterpret_cast<const Four<Sum>*>(bias + column);
        Four<Output> outputs;
#pragma unroll
        for (int i = 0; i < 4; ++i) outputs.of[i] = convert(own.of[i] + added.of[i]);
        *reinterpret_cast<Four<Output>*>(target) = outputs;
    } else {
#pragma unroll
        for (int i = 0; i < 4; ++i)
            if (column + i < columns) target[i] = convert(own.of[i] + bias[column + i]);
    }
}

// To the nearest, with ties to even. The instruction for this is missing before Ampere.
__device__ inline unsigned short to_bfloat16(float value) {
    const unsigned bits = __float_as_uint(value);
    return value != value ? 0x7FFF : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
}

__device__ inline unsigned short to_float16(float value) {
    unsigned short bits;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
    return bits;
}

// Each kernel's `constants` are the scale, the lowest output and the highest output.
#define ROUND_TO(type)                                                                            \
    extern "C" __global__ void                                                                    \
    round_to_##type(unsigned short* y, const real* sums, const real* bias, const real* constants, \
                    Index rows, Index columns, Index stride) {                                    \
        const float low = constants[1], high = constants[2];                                      \
        write_output(y, sums, bias, rows, columns, stride,                                        \
                     [=](float sum) { return to_##type(clamped(sum, low, high)); });              \
    }

ROUND_TO(bfloat16)
ROUND_TO(float16)

// As XNNPACK requantises. The bounds are whole numbers that fit a byte.
extern "C" __global__ void
round_to_int8(signed char* y, const int* sums, const int* bias, const real* constants, Index rows,
              Index columns, Index stride) {
    const float scale = constants[0], low = constants[1], high = constants[2];
    write_output(y, sums, bias, rows, columns, stride,
                 [=](int sum) { return __float2int_rn(clamped(float(sum) * scale, low, high)); });
}
