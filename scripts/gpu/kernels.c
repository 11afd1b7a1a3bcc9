/*
 * Runs two short kernels of different power on CUDA's first device. It needs no toolkit.
 *   gpu-kernels hot|cool SECONDS   that one alone, in one region of its name
 *   gpu-kernels both SECONDS       in turns, and with no region
 *   gpu-kernels marked SECONDS     in turns, each in a region of its name
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/number.h"
#include "device/cuda_card.h"
#include "joules.h"

#define BLOCKS_PER_MULTIPROCESSOR 8
#define CALIBRATIONS 12
/* Regression lives on the variation of the mix from one of the sensor's windows to the next. */
#define JITTER 0.5
/* Alone, a kernel is so much longer, or the gaps between its launches would lower its power. */
#define ALONE_STRETCH 20

/* Two chains of x = x * x - 1.9, which stays bounded and keeps the bits changing. */
#define ENTRY(name)                                                                                \
    ".visible .entry " name "(.param .u64 result, .param .u32 rounds)\n"                           \
    "{\n"                                                                                          \
    "    .reg .f32 %x, %y;\n"                                                                      \
    "    .reg .u32 %left;\n"                                                                       \
    "    .reg .u64 %address;\n"                                                                    \
    "    .reg .pred %more;\n"                                                                      \
    "    mov.u32 %left, %tid.x;\n"                                                                 \
    "    cvt.rn.f32.u32 %x, %left;\n"                                                              \
    "    mul.f32 %x, %x, 0.003;\n"                                                                 \
    "    add.f32 %y, %x, 0.1;\n"                                                                   \
    "    ld.param.u32 %left, [rounds];\n"                                                          \
    "again:\n"                                                                                     \
    "    fma.rn.f32 %x, %x, %x, -1.9;\n"                                                           \
    "    fma.rn.f32 %y, %y, %y, -1.9;\n"                                                           \
    "    sub.u32 %left, %left, 1;\n"                                                               \
    "    setp.ne.u32 %more, %left, 0;\n"                                                           \
    "    @%more bra again;\n"                                                                      \
    "    add.f32 %x, %x, %y;\n"                                                                    \
    "    ld.param.u64 %address, [result];\n"                                                       \
    "    st.global.f32 [%address], %x;\n"                                                          \
    "    ret;\n"                                                                                   \
    "}\n"

static const char ptx[] =
    ".version 6.0\n.target sm_50\n.address_size 64\n" ENTRY("hot") ENTRY("cool");

struct kernel {
    const char *name;
    int64_t length_ns;
    unsigned blocks;
    unsigned threads;
    struct cuda_function *function;
    double rounds; /* that take that long */
};

static struct cuda_card card;
static unsigned long long result;
static struct error error;

static bool run(const struct kernel *kernel, double share)
{
    const struct cuda *cuda = &card.cuda;
    unsigned rounds = (unsigned)clamp(kernel->rounds * share, 1, 1e9);
    int status = cuda->launch(kernel->function, kernel->blocks, 1, 1, kernel->threads, 1, 1, 0,
                              NULL, (void *[]){&result, &rounds}, NULL);
    return cuda_check(cuda, status, "launch a kernel", &error) &&
           cuda_check(cuda, cuda->wait(), "finish a kernel", &error);
}

static bool prepare(struct kernel *kernel, struct cuda_module *module)
{
    bool ok = cuda_check(&card.cuda, card.cuda.find(&kernel->function, module, kernel->name),
                         "find a kernel", &error);
    kernel->rounds = 1000;
    for (int i = 0; ok && i < CALIBRATIONS; i++) {
        int64_t start_ns = clock_now_ns();
        ok = run(kernel, 1);
        /* A launch that was held up must not undo the others. */
        kernel->rounds *=
            clamp((double)kernel->length_ns / (double)(clock_now_ns() - start_ns), 0.8, 8);
    }
    return ok;
}

static bool take_turns(const struct kernel *kernels, size_t count, int64_t length_ns, bool marked)
{
    unsigned short seed[3] = {1, 2, 3};
    int64_t end_ns = clock_now_ns() + length_ns;
    bool ok = true;
    for (size_t turn = 0; ok && clock_now_ns() < end_ns; turn++) {
        const struct kernel *kernel = &kernels[turn % count];
        if (marked)
            joules_begin(kernel->name);
        ok = run(kernel, 1 + JITTER * (2 * erand48(seed) - 1));
        if (marked)
            joules_end(kernel->name);
    }
    return ok;
}

/* The clocks, and a sensor that lags, settle before the region begins. */
static bool run_alone(struct kernel *kernel, int64_t length_ns)
{
    kernel->rounds *= ALONE_STRETCH;
    bool ok = take_turns(kernel, 1, length_ns / 4, false);
    joules_begin(kernel->name);
    ok = ok && take_turns(kernel, 1, length_ns, false);
    joules_end(kernel->name);
    return ok && take_turns(kernel, 1, length_ns / 4, false);
}

static bool run_mode(const char *mode, int64_t length_ns)
{
    const struct cuda *cuda = &card.cuda;
    struct cuda_module *module;
    if (!cuda_check(cuda, cuda->compile(&module, ptx), "compile the kernels", &error) ||
        !cuda_check(cuda, cuda->allocate(&result, sizeof(float)), "allocate memory", &error))
        return false;
    /* One fills the card, and the other keeps a single warp busy. */
    struct kernel kernels[] = {
        {"hot", 2 * MILLISECOND_NS, card.multiprocessors * BLOCKS_PER_MULTIPROCESSOR, 256},
        {"cool", 5 * MILLISECOND_NS, 1, 32},
    };
    if (!prepare(&kernels[0], module) || !prepare(&kernels[1], module))
        return false;
    for (size_t i = 0; i < 2; i++) {
        if (strcmp(mode, kernels[i].name) == 0)
            return run_alone(&kernels[i], length_ns);
    }
    bool marked = strcmp(mode, "marked") == 0;
    if (!marked && strcmp(mode, "both") != 0)
        return fail(&error, "'%s' is none of hot, cool, both and marked", mode);
    return take_turns(kernels, 2, length_ns, marked);
}

int main(int count, char **arguments)
{
    double seconds = count == 3 ? strtod(arguments[2], NULL) : 0;
    bool ok = (seconds > 0 && seconds < 3600) || fail(&error, "give a mode, and the seconds");
    ok = ok && cuda_card_open(&card, CUDA_FIRST_CARD, &error);
    if (ok) {
        ok = run_mode(arguments[1], (int64_t)(seconds * 1e9));
        cuda_card_close(&card);
    }
    if (!ok)
        fprintf(stderr, "gpu-kernels: %s\n", error.message);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
