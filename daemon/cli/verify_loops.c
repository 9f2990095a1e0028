#include "verify_loops.h"

#include <assert.h>
#include <stdbool.h>

#include "pmustatd/base/cleanup.h"

#if defined(__x86_64__)
#include <cpuid.h>
#elif defined(__aarch64__)
#include <sys/auxv.h>
#include <sys/prctl.h>
#endif

/* An iteration applies one instruction twice to each of twelve accumulators, then counts down and branches.
 * All operands are zero, so nothing overflows or turns denormal, which would call for microcode.
 *
 * Each architecture lists its loops as LOOP(precision, width, operation, lanes, kind, instruction).
 * `kind` says whether the CPU has the instruction (HAS_kind), and what goes before and after the loop.
 * In `instruction`, \r is the number of the accumulator. */
enum { OPERATIONS = 24, INSTRUCTIONS = OPERATIONS + 2 };
enum { FLOPS_OF_add = 1, FLOPS_OF_fma = 2 };

#define FOR_EACH(numbers, text) ".irp r," numbers "\n" text "\n.endr\n"
#define ITERATE(text) ".p2align 5\n1:\n.rept 2\n" FOR_EACH(ACCUMULATORS, text) ".endr\n" COUNT_DOWN

/* clang-format off */
#if defined(__x86_64__)

#define ACCUMULATORS "0,1,2,3,4,5,6,7,8,9,10,11"
#define COUNT_DOWN "dec %0\njnz 1b\n"
#define CLOBBERS "cc", "rax", "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", \
                 "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15"
#define INTEGER_INSTRUCTION "lea 1(%0), %%rax"

#define HAS_SSE true
#define HAS_AVX __builtin_cpu_supports("avx")
#define HAS_FMA __builtin_cpu_supports("fma")
#define HAS_AVX512 __builtin_cpu_supports("avx512f")
#define HAS_FP16 has_avx512_fp16()
#define AROUND_SSE(loop) FOR_EACH(ACCUMULATORS ",12", "xorps %%xmm\\r, %%xmm\\r") loop
#define AROUND_AVX(loop) "vzeroall\n" loop "vzeroupper\n"
#define AROUND_FMA AROUND_AVX
#define AROUND_AVX512 AROUND_AVX
#define AROUND_FP16 AROUND_AVX

#define SSE(mnemonic) #mnemonic " %%xmm12, %%xmm\\r"
#define ADD(mnemonic, file) #mnemonic " %%" #file "12, %%" #file "\\r, %%" #file "\\r"
#define FMA(mnemonic, file) #mnemonic " %%" #file "12, %%" #file "12, %%" #file "\\r"

#define LOOPS(LOOP) \
    LOOP(double, scalar, add,  1, SSE,    SSE(addsd)) \
    LOOP(double, scalar, fma,  1, FMA,    FMA(vfmadd231sd, xmm)) \
    LOOP(double, 128,    add,  2, SSE,    SSE(addpd)) \
    LOOP(double, 128,    fma,  2, FMA,    FMA(vfmadd231pd, xmm)) \
    LOOP(double, 256,    add,  4, AVX,    ADD(vaddpd, ymm)) \
    LOOP(double, 256,    fma,  4, FMA,    FMA(vfmadd231pd, ymm)) \
    LOOP(double, 512,    add,  8, AVX512, ADD(vaddpd, zmm)) \
    LOOP(double, 512,    fma,  8, AVX512, FMA(vfmadd231pd, zmm)) \
    LOOP(single, scalar, add,  1, SSE,    SSE(addss)) \
    LOOP(single, scalar, fma,  1, FMA,    FMA(vfmadd231ss, xmm)) \
    LOOP(single, 128,    add,  4, SSE,    SSE(addps)) \
    LOOP(single, 128,    fma,  4, FMA,    FMA(vfmadd231ps, xmm)) \
    LOOP(single, 256,    add,  8, AVX,    ADD(vaddps, ymm)) \
    LOOP(single, 256,    fma,  8, FMA,    FMA(vfmadd231ps, ymm)) \
    LOOP(single, 512,    add, 16, AVX512, ADD(vaddps, zmm)) \
    LOOP(single, 512,    fma, 16, AVX512, FMA(vfmadd231ps, zmm)) \
    LOOP(half,   scalar, add,  1, FP16,   ADD(vaddsh, xmm)) \
    LOOP(half,   scalar, fma,  1, FP16,   FMA(vfmadd231sh, xmm)) \
    LOOP(half,   128,    add,  8, FP16,   ADD(vaddph, xmm)) \
    LOOP(half,   128,    fma,  8, FP16,   FMA(vfmadd231ph, xmm)) \
    LOOP(half,   256,    add, 16, FP16,   ADD(vaddph, ymm)) \
    LOOP(half,   256,    fma, 16, FP16,   FMA(vfmadd231ph, ymm)) \
    LOOP(half,   512,    add, 32, FP16,   ADD(vaddph, zmm)) \
    LOOP(half,   512,    fma, 32, FP16,   FMA(vfmadd231ph, zmm))

/* Clang 14's __builtin_cpu_supports() does not know this feature. */
static bool has_avx512_fp16(void)
{
    unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;

    return __builtin_cpu_supports("avx512vl") && __get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) &&
           (edx & bit_AVX512FP16);
}

#elif defined(__aarch64__)

#define ACCUMULATORS "16,17,18,19,20,21,22,23,24,25,26,27"
#define COUNT_DOWN "subs %0, %0, #1\nb.ne 1b\n"
#define CLOBBERS "cc", "x9", "v0", "v16", "v17", "v18", "v19", "v20", "v21", "v22", "v23", "v24", "v25", \
                 "v26", "v27"
#define INTEGER_INSTRUCTION "add x9, %0, #1"

#define HAS_NEON true
#define HAS_FP16 (getauxval(AT_HWCAP) & HWCAP_ASIMDHP)
#define HAS_SVE (getauxval(AT_HWCAP) & HWCAP_SVE)
/* Writing a V register also clears the rest of its Z register. */
#define AROUND_NEON(loop) FOR_EACH(ACCUMULATORS ",0", "movi v\\r\\().2d, #0") loop
#define AROUND_FP16(loop) ".arch_extension fp16\n" AROUND_NEON(loop)
#define AROUND_SVE(loop) ".arch_extension sve\nptrue p0.b\n" AROUND_NEON(loop)

#define SCALAR_ADD(size) "fadd " #size "\\r, " #size "\\r, " #size "0"
#define SCALAR_FMA(size) "fmadd " #size "\\r, " #size "0, " #size "0, " #size "\\r"
#define NEON_ADD(shape) "fadd v\\r\\()." #shape ", v\\r\\()." #shape ", v0." #shape
#define NEON_FMA(shape) "fmla v\\r\\()." #shape ", v0." #shape ", v0." #shape
#define SVE_ADD(size) "fadd z\\r\\()." #size ", z\\r\\()." #size ", z0." #size
#define SVE_FMA(size) "fmla z\\r\\()." #size ", p0/m, z0." #size ", z0." #size

#define LOOPS(LOOP) \
    LOOP(double, scalar, add, 1,               NEON, SCALAR_ADD(d)) \
    LOOP(double, scalar, fma, 1,               NEON, SCALAR_FMA(d)) \
    LOOP(double, 128,    add, 2,               NEON, NEON_ADD(2d)) \
    LOOP(double, 128,    fma, 2,               NEON, NEON_FMA(2d)) \
    LOOP(double, sve,    add, sve_bytes() / 8, SVE,  SVE_ADD(d)) \
    LOOP(double, sve,    fma, sve_bytes() / 8, SVE,  SVE_FMA(d)) \
    LOOP(single, scalar, add, 1,               NEON, SCALAR_ADD(s)) \
    LOOP(single, scalar, fma, 1,               NEON, SCALAR_FMA(s)) \
    LOOP(single, 64,     add, 2,               NEON, NEON_ADD(2s)) \
    LOOP(single, 64,     fma, 2,               NEON, NEON_FMA(2s)) \
    LOOP(single, 128,    add, 4,               NEON, NEON_ADD(4s)) \
    LOOP(single, 128,    fma, 4,               NEON, NEON_FMA(4s)) \
    LOOP(single, sve,    add, sve_bytes() / 4, SVE,  SVE_ADD(s)) \
    LOOP(single, sve,    fma, sve_bytes() / 4, SVE,  SVE_FMA(s)) \
    LOOP(half,   scalar, add, 1,               FP16, SCALAR_ADD(h)) \
    LOOP(half,   scalar, fma, 1,               FP16, SCALAR_FMA(h)) \
    LOOP(half,   64,     add, 4,               FP16, NEON_ADD(4h)) \
    LOOP(half,   64,     fma, 4,               FP16, NEON_FMA(4h)) \
    LOOP(half,   128,    add, 8,               FP16, NEON_ADD(8h)) \
    LOOP(half,   128,    fma, 8,               FP16, NEON_FMA(8h)) \
    LOOP(half,   sve,    add, sve_bytes() / 2, SVE,  SVE_ADD(h)) \
    LOOP(half,   sve,    fma, sve_bytes() / 2, SVE,  SVE_FMA(h))

static unsigned sve_bytes(void)
{
    return (unsigned)prctl(PR_SVE_GET_VL) & PR_SVE_VL_LEN_MASK;
}

#elif defined(__powerpc64__) && defined(__VSX__)

#define ACCUMULATORS "0,1,2,3,4,5,6,7,8,9,10,11"
#define COUNT_DOWN "addic. %0, %0, -1\nbne 1b\n"
#define CLOBBERS "cr0", "xer", "r9", "vs0", "vs1", "vs2", "vs3", "vs4", "vs5", "vs6", "vs7", "vs8", "vs9", \
                 "vs10", "vs11", "vs12"
#define INTEGER_INSTRUCTION "xor 9, %0, %0"

#define HAS_VSX true
#define AROUND_VSX(loop) FOR_EACH(ACCUMULATORS ",12", "xxlxor \\r, \\r, \\r") loop

#define LOOPS(LOOP) \
    LOOP(double, scalar, add, 1, VSX, "fadd \\r, \\r, 12") \
    LOOP(double, scalar, fma, 1, VSX, "fmadd \\r, 12, 12, \\r") \
    LOOP(double, 128,    add, 2, VSX, "xvadddp \\r, \\r, 12") \
    LOOP(double, 128,    fma, 2, VSX, "xvmaddadp \\r, 12, 12") \
    LOOP(single, scalar, add, 1, VSX, "fadds \\r, \\r, 12") \
    LOOP(single, scalar, fma, 1, VSX, "fmadds \\r, 12, 12, \\r") \
    LOOP(single, 128,    add, 4, VSX, "xvaddsp \\r, \\r, 12") \
    LOOP(single, 128,    fma, 4, VSX, "xvmaddasp \\r, 12, 12")

#endif
/* clang-format on */

#ifdef LOOPS

static void loop_instructions(uint64_t n_iterations)
{
    __asm__ volatile(ITERATE(INTEGER_INSTRUCTION) : "+r"(n_iterations) : : CLOBBERS);
}

/* Every other instruction needs no execution unit, so that even a wide core has enough of those. */
static void loop_tight(uint64_t n_iterations)
{
    __asm__ volatile(ITERATE(INTEGER_INSTRUCTION "\nnop") : "+r"(n_iterations) : : CLOBBERS);
}

/* Each load needs the one before, and misses the core's own caches. */
static void loop_pointer_chase(uint64_t n_iterations)
{
    enum { N_LINES = 1 << 16 };
    static struct {
        volatile uint32_t next;
        char rest[124];
    } lines[N_LINES];
    static uint32_t position;

    /* A congruential generator of full period, so one cycle through all the lines, with no stride. */
    for (uint32_t i = lines[0].next ? N_LINES : 0; i < N_LINES; i++)
        lines[i].next = (i * 25173 + 13849) % N_LINES;
    uint32_t at = position;
    while (n_iterations-- > 0)
        at = lines[at].next;
    position = at;
}

/* The branch waits for six multiplications, and meanwhile the core fills its slots from the path that it
 * guessed. A branch that resolved at once would mostly show as the frontend's delay. */
static void loop_random_branches(uint64_t n_iterations)
{
    static uint64_t state;
    uint64_t random = state;

    while (n_iterations-- > 0) {
#pragma GCC unroll 6
        for (int i = 0; i < 6; i++) {
            random = random * UINT64_C(6364136223846793005) + 1;
            __asm__ volatile("nop\nnop" : "+r"(random));
        }
        if (random >> 63)
            __asm__ volatile("nop"); /* which no compiler can make unconditional */
    }
    state = random;
}

#define DEFINE_LOOP(precision, width, operation, lanes, kind, instruction)                                   \
    static void loop_##precision##_##width##_##operation(uint64_t n_iterations)                              \
    {                                                                                                        \
        __asm__ volatile(AROUND_##kind(ITERATE(instruction)) : "+r"(n_iterations) : : CLOBBERS);             \
    }
LOOPS(DEFINE_LOOP)

#define DESCRIBE_LOOP(precision, width, operation, lanes, kind, instruction)                                 \
    { HAS_##kind,                                                                                            \
      { #precision "-" #width "-" #operation, #precision, INSTRUCTIONS,                                      \
        OPERATIONS * FLOPS_OF_##operation * (lanes), .run = loop_##precision##_##width##_##operation } },

size_t verify_loops(struct verify_loop ret[VERIFY_MAX_LOOPS])
{
    const struct {
        bool supported;
        struct verify_loop loop;
    } all[] = { { true, { "instructions", NULL, INSTRUCTIONS, .run = loop_instructions } },
                /* The shares leave room for narrow cores, and for vendors who charge a misprediction to the
                   frontend. */
                { true, { "topdown-chase", .run = loop_pointer_chase, "backend_bound", 0.6 } },
                { true, { "topdown-branches", .run = loop_random_branches, "bad_speculation", 0.25 } },
                { true, { "topdown-tight", .run = loop_tight, "retiring", 0.4 } },
                LOOPS(DESCRIBE_LOOP) };
    size_t n = 0;

    static_assert(ARRAY_LEN(all) <= VERIFY_MAX_LOOPS, "raise VERIFY_MAX_LOOPS");
    for (size_t i = 0; i < ARRAY_LEN(all); i++)
        if (all[i].supported)
            ret[n++] = all[i].loop;
    return n;
}

#else

size_t verify_loops(struct verify_loop ret[VERIFY_MAX_LOOPS])
{
    (void)ret;
    return 0;
}

#endif
