// Runs the threads of a block as fibers, each from one barrier to the next. Their order flips with
// every block and every launch, so that a missing barrier shows as a wrong result. Of the blocks
// that are resident together, each runs as far ahead as it can, which shows a missing wait.

#include <setjmp.h>
#include <string.h>
#include <ucontext.h>

struct Place {
    unsigned thread, block, threads, blocks;
    void (*barrier)(), (*let_others_run)();
    void* shared;
};

enum Pause { ENDED, AT_BARRIER, YIELDED };
enum Status { DONE, DIVERGED, DEADLOCKED, UNFINISHED };

struct Fiber {
    jmp_buf resume;
    bool exists;
    Pause pause;
    alignas(64) char stack[1 << 15];
};

struct Block {
    unsigned number, turn, waiting;
    bool is_done;
    Fiber fibers[1024];
    alignas(64) char shared[1 << 16];
};

constexpr unsigned MOST_RESIDENT = 8, MOST_IDLE_ROUNDS = 1000;
static Block resident_blocks[MOST_RESIDENT];
static Fiber* current;
static jmp_buf scheduler;
static void (*kernel)(const char**);
static const char** arguments;
static unsigned launches, progress;

static void pause(Pause why) {
    current->pause = why;
    if (!_setjmp(current->resume)) _longjmp(scheduler, 1);
}

static void barrier() { pause(AT_BARRIER); }
static void let_others_run() { pause(YIELDED); }

static void serve() {
    for (;;) {
        kernel(arguments);
        pause(ENDED);
    }
}

// swapcontext would make a system call at every switch, so it only starts a fiber.
__attribute__((noinline)) static void enter(Fiber* fiber) {
    current = fiber;
    if (_setjmp(scheduler)) return;
    if (fiber->exists) _longjmp(fiber->resume, 1);
    fiber->exists = true;
    static ucontext_t context;
    getcontext(&context);
    context.uc_stack = {fiber->stack, 0, sizeof fiber->stack};
    makecontext(&context, serve, 0);
    setcontext(&context);
}

// Until the block ends, or one of its threads lets other blocks run.
static Status advance(Block& block, Place* place, unsigned blocks, unsigned threads) {
    for (;; block.turn = block.waiting = 0) {
        for (; block.turn < threads; ++block.turn, ++progress) {
            const bool ascends = (block.number + launches) % 2;
            const unsigned thread = ascends ? block.turn : threads - 1 - block.turn;
            *place = {thread, block.number, threads, blocks, barrier, let_others_run, block.shared};
            enter(&block.fibers[thread]);
            if (current->pause == YIELDED) return UNFINISHED;
            block.waiting += current->pause == AT_BARRIER;
        }
        if (block.waiting < threads) return block.waiting ? DIVERGED : DONE;
    }
}

static Status run_together(unsigned count, Place* place, unsigned blocks, unsigned threads) {
    for (unsigned left = count, idle = 0; left;) {
        const unsigned before = progress;
        for (Block* block = resident_blocks; block < resident_blocks + count; ++block) {
            if (block->is_done) continue;
            const Status status = advance(*block, place, blocks, threads);
            if (status == DIVERGED) return status;
            if (status == DONE) block->is_done = true, --left;
        }
        idle = progress == before ? idle + 1 : 0;
        if (idle > MOST_IDLE_ROUNDS) return DEADLOCKED;
    }
    return DONE;
}

// Makes this thread's arithmetic read and write subnormal numbers as zero, or stops that.
extern "C" void flush_subnormals(int is_on) {
#ifdef __aarch64__
    const unsigned bits = 1 << 24, others = __builtin_aarch64_get_fpcr() & ~bits;
    __builtin_aarch64_set_fpcr(is_on ? others | bits : others);
#else
    const unsigned bits = 0x8040, others = __builtin_ia32_stmxcsr() & ~bits;
    __builtin_ia32_ldmxcsr(is_on ? others | bits : others);
#endif
}

extern "C" int run_blocks(void (*entry)(const char**), Place* place, const char** values,
                          unsigned blocks, unsigned threads, unsigned resident,
                          unsigned shared_bytes, unsigned first, unsigned end) {
    kernel = entry, arguments = values, ++launches;
    while (first < end) {
        unsigned count = 0;
        for (; count < resident && first < end; ++count) {
            Block& block = resident_blocks[count];
            block.number = first++, block.turn = block.waiting = block.is_done = 0;
            memset(block.shared, 0xFF, shared_bytes);  // It reads as NaN.
        }
        if (const Status status = run_together(count, place, blocks, threads)) {
            for (Block& block : resident_blocks)
                for (Fiber& fiber : block.fibers) fiber.exists = false;
            return status;
        }
    }
    return DONE;
}
