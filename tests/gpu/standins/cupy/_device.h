// What CUDA source needs to compile for the host. One thread runs at a time, so atomics and fences
// have nothing to do. A kernel with static shared memory runs one block after another.

struct Dimension { unsigned x; };
struct Place {
    Dimension thread, block, threads, blocks;
    void (*barrier)(), (*let_others_run)();
    void* shared;
};
extern "C" { Place place; }

#define threadIdx place.thread
#define blockIdx place.block
#define blockDim place.threads
#define gridDim place.blocks
#define __global__
#define __device__
#define __shared__ static
#define __launch_bounds__(...)
#define __builtin_assume(...)

inline void __syncthreads() { place.barrier(); asm volatile("" ::: "memory"); }
inline void __threadfence() {}
inline unsigned atomicInc(unsigned* at, unsigned limit) {
    const unsigned old = *at;
    *at = old >= limit ? 0 : old + 1;
    return old;
}
// A block that adds zero is waiting for another one.
inline unsigned long long atomicAdd(unsigned long long* at, unsigned long long value) {
    const auto old = *at;
    *at += value;
    if (!value) place.let_others_run();
    asm volatile("" ::: "memory");
    return old;
}
inline float __fdividef(float x, float y) { return x / y; }
inline unsigned __float_as_uint(float x) { return __builtin_bit_cast(unsigned, x); }
inline int __float2int_rn(float x) { return __builtin_rintf(x); }
// _kernels.py puts this in place of the PTX instruction cvt.rn.f16.f32.
inline unsigned short cvt_rn_f16_f32(float x) {
    const unsigned sign = __float_as_uint(x) >> 31 << 15;
    const double size = __builtin_fabs(x);
    if (!(size < 65520)) return size == size ? sign | 0x7C00 : 0x7FFF;
    const int exponent = size < 0x1p-14 ? -14 : __builtin_ilogb(size);
    return sign | ((exponent + 14 << 10) + int(__builtin_rint(__builtin_ldexp(size, 10 - exponent))));
}

#define OVERLOAD(name)                                            \
    static float name(float x) { return __builtin_##name##f(x); } \
    static double name(double x) { return __builtin_##name(x); }
OVERLOAD(exp) OVERLOAD(log) OVERLOAD(tanh)
static float fma(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
static double fma(double a, double b, double c) { return __builtin_fma(a, b, c); }

template <typename T> T argument(const char* bytes) {
    T value;
    __builtin_memcpy(&value, bytes, sizeof value);
    return value;
}

template <typename... T> struct Call {
    Call(void (*kernel)(T...), T... values) { kernel(values...); }
};

// Braces take the arguments from left to right.
template <typename... T> void run(void (*kernel)(T...), const char** arguments) {
    Call<T...>{kernel, argument<T>(*arguments++)...};
}

template <typename... T> int sizes_of(void (*)(T...), int* sizes) {
    ((*sizes++ = sizeof(T)), ...);
    return sizeof...(T);
}

#define ENTRY(name)                                                                  \
    extern "C" void run_##name(const char** arguments) { run(name, arguments); }     \
    extern "C" int sizes_of_##name(int* sizes) { return sizes_of(name, sizes); }

// A clock so quick that no wait lasts.
inline long long clock64() {
    static long long cycles;
    return cycles += 1 << 20;
}
