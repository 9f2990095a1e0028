#include "why_advice.h"

#include <string.h>

#include "pmustatd/base/cleanup.h"

/* The vendors have several names for one thing. Each stands between spaces. */
static const struct {
    const char *nodes, *sentence;
} advice[] = {
    { " frontend_bound frontend_stalled_cycles ",
      "The core is short of instructions to run. Make the hot code smaller and straighter, with "
      "profile-guided and link-time optimisation." },
    { " fetch_latency ifetch_latency frontend_bound_latency frontend_bound_by_latency frontend_mem_bound ",
      "The core waits for code to arrive. Put the hot functions next to each other, with profile-guided "
      "optimisation or BOLT." },
    { " fetch_bandwidth ifetch_bandwidth frontend_bound_bandwidth frontend_bound_by_bandwidth dsb lsd ",
      "Code arrives in too small pieces. Take fewer jumps in the hot loops, and align their starts." },
    { " icache_misses frontend_mem_cache_bound ",
      "The hot code does not fit the instruction cache. Inline and unroll less, and move cold paths out with "
      "profile-guided optimisation." },
    { " itlb_misses frontend_mem_tlb_bound ", "The code is spread over too many pages. Map it with huge "
                                              "pages, or order the functions by a profile." },
    { " unknown_branches branch_detect ", "There are more branches than the predictor can remember. Shrink "
                                          "the hot code, and let the usual case fall through." },
    { " dsb_switches mite decode predecode ", "The hot code does not stay in the cache of decoded "
                                              "instructions. Unroll less, and split large loop bodies." },
    { " lcp ", "Instructions with 16-bit constants hold up the decoder. Compute in 32 bits." },
    { " ms_switches ms ms_uops microcode_sequencer cisc retiring_microcode retiring_from_microcode ",
      "Much time goes to microcoded instructions. Look for short `rep` copies, gathers and x87 arithmetic in "
      "the hot code." },
    { " bad_speculation branch_mispredicts branch_resteers mispredicts_resteers branch_resteer "
      "bad_speculation_mispredicts bad_speculation_from_mispredicts frontend_core_flush_bound ",
      "Work is thrown away after branches that were guessed wrong. Find them with `perf record -e "
      "branch-misses`, and sort the data or select without branching." },
    { " machine_clears clears_resteers bad_speculation_pipeline_restarts "
      "bad_speculation_from_pipeline_restarts ",
      "The pipeline is restarted for other causes than branches. Look for threads that write to the same "
      "cache lines, and for code that is written while it runs." },
    { " backend_bound backend_stalled_cycles resource_bound ",
      "Instructions wait for data or for a unit to run on. Look at the cache misses first, and then at long "
      "chains of dependent instructions." },
    { " memory_bound backend_bound_memory backend_bound_by_memory backend_mem_bound mem_scheduler ",
      "The core waits for memory. Walk through data in the order in which it lies, and work on blocks that "
      "fit the caches." },
    { " l1_bound l1_hit_latency l1_latency_dependency ",
      "Loads hit the nearest cache and still hold things up. Break chains in which one load gives the next "
      "one's address." },
    { " dtlb_load dtlb_store backend_mem_tlb_bound ",
      "The data is spread over too many pages. Use huge pages, as with madvise(MADV_HUGEPAGE)." },
    { " store_fwd_blk ", "Loads wait for narrower stores to the same place. Read data back in the width in "
                         "which it was written." },
    { " lock_latency ",
      "Atomic instructions are costly here. Take locks less often, and count in each thread apart." },
    { " split_loads split_stores ", "Accesses straddle cache lines. Align the arrays to 64 bytes." },
    { " 4k_aliasing ", "Loads and stores lie a multiple of 4 KiB apart and are mistaken for each other. "
                       "Shift one array by a few cache lines." },
    { " fb_full sq_full ", "More cache misses are under way than the core can track. Use more of each line "
                           "that is fetched, and walk fewer arrays at once." },
    { " l2_bound backend_cache_l1d_bound ", "The data fits the second cache but not the first. Work on "
                                            "smaller blocks, or pack the fields that are used together." },
    { " l3_bound l3_hit_latency ",
      "The data fits only the last cache. Work on blocks that fit the second, or prefetch." },
    { " contested_accesses data_sharing false_sharing remote_cache ",
      "Cache lines travel between cores. Find them with `perf c2c`, and give each thread lines of its own." },
    { " dram_bound l3_miss_bound ",
      "The data comes from DRAM. Reuse it while it is in the cache, or make it smaller." },
    { " mem_bandwidth ", "Memory cannot deliver any faster. Move fewer bytes: use smaller types, join passes "
                         "over the same data, and spread the threads over all NUMA nodes." },
    { " mem_latency local_mem ", "The core waits for one miss at a time. Prefetch, do several look-ups side "
                                 "by side, or replace linked structures with arrays." },
    { " remote_mem ", "The data lies on another socket. Pin the threads, and let each one be the first to "
                      "write the memory that it uses." },
    { " mba_stalls ",
      "A limit on memory bandwidth holds this CPU back. See the MB line of its group in /sys/fs/resctrl." },
    { " store_bound store_latency streaming_stores backend_mem_store_bound ",
      "Stores queue up. Write whole cache lines in order, and do not write what is overwritten later." },
    { " core_bound backend_bound_cpu backend_bound_by_cpu backend_core_bound ports_utilization "
      "non_mem_scheduler ",
      "The core's own units are the limit. Shorten chains of dependent instructions, and vectorise." },
    { " divider ", "Divisions and square roots are the limit. Multiply by a reciprocal that is computed "
                   "once, or use a narrower type." },
    { " ports_utilized_0 ports_utilized_1 ports_utilized_2 ",
      "Each instruction waits for the one before it. Keep several sums or chains going at once." },
    { " ports_utilized_3m ",
      "The execution units are nearly full. Only fewer instructions help, as by wider vectors." },
    { " serializing_operation serialization memory_fence ",
      "Instructions that drain the pipeline are frequent. Look for fences, cpuid and rdtscp in the hot "
      "code." },
    { " slow_pause c01_wait c02_wait ", "The CPU is spinning while it waits. Look for a contended lock, or "
                                        "for threads or ranks with unequal work." },
    { " mixing_vectors avx_assists ",
      "SSE and AVX code are mixed. Build all of it, libraries too, with the same -m options." },
    { " assists fp_assists ", "The hardware needs help with some operands, mostly denormal numbers. Flush "
                              "them to zero if the results allow it." },
    { " page_faults ", "Pages are touched for the first time again and again. Keep memory instead of freeing "
                       "it, or use huge pages." },
    { " retiring light_operations retiring_fastpath retiring_from_fastpath ",
      "The core is hardly held up. To be faster, run fewer instructions: vectorise, or find a better "
      "algorithm." },
    { " heavy_operations few_uops_instructions ",
      "Many instructions take several micro-operations each. Check that the code was built for this CPU, as "
      "with -march=native." },
    { " fp_scalar x87_use ", "The arithmetic works on one number at a time. Ask the compiler why it does not "
                             "vectorise, as with -fopt-info-vec-missed." },
    { " fp_vector_128b int_vector_128b ",
      "The vectors are narrower than the CPU's. Build with -march=native." },
    { " smt_contention ",
      "The core's other thread takes the slots. If this work is urgent, give it a core of its own." },
};

static const char *advice_for_node(const char *name, size_t length)
{
    for (size_t i = 0; length > 0 && i < ARRAY_LEN(advice); i++) {
        for (const char *known = advice[i].nodes + 1; *known; known += strcspn(known, " ") + 1) {
            if (strncmp(known, name, length) == 0 && known[length] == ' ')
                return advice[i].sentence;
        }
    }
    return NULL;
}

const char *why_advice(const char *path)
{
    const char *deepest = NULL;

    for (const char *name = path; *name; name += strspn(name, "/")) {
        const size_t length = strcspn(name, "/");
        const char *sentence = advice_for_node(name, length);

        deepest = sentence ? sentence : deepest;
        name += length;
    }
    return deepest;
}
