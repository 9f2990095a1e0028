/* The files of conf/cpus/, and which core gets which names. */
#include <stdio.h>
#include <string.h>

#include "event/cpu_facts.h"
#include "event/terms.h"
#include "pmustatd/event/cpus.h"
#include "sim/model.h"
#include "unit/support/suite.h"

START_TEST(every_file_is_read_and_recognises_its_own_cpu)
{
    const struct cpu_file *file = &cpu_files[_i];
    CLEANUP(machine_freep) struct machine *machine = NULL;
    CLEANUP(resolver_freep) struct resolver *resolver = NULL;
    struct error err;

    ck_assert_msg(cpu_describe(file->name, &machine, &err) == 0, "%s", err.message);
    ck_assert_int_eq(resolver_new(machine, (struct catalog_list){ 0 }, &resolver, &err), 0);
    for (size_t i = 0; i < resolver_n_core_types(resolver); i++)
        ck_assert_str_eq(resolver_core_type(resolver, i)->cpu_name, file->name);

    struct cpu_id_range own, other;
    for (const char *ids = file->ids; cpu_id_range_next(&ids, &own);) {
        FOREACH(earlier, cpu_files, (size_t)_i) {
            for (const char *rest = earlier->ids; cpu_id_range_next(&rest, &other);)
                ck_assert_msg(own.vendor != other.vendor || own.last < other.first || other.last < own.first,
                              "the ids of %s and %s overlap", file->name, earlier->name);
        }
    }
}
END_TEST

START_TEST(every_section_of_names_belongs_to_a_cpu)
{
    CLEANUP(arena_release) struct arena arena = { 0 };
    bool used[256] = { false };
    struct cpu_facts cpu;
    struct error err;

    FOREACH(file, cpu_files, n_cpu_files) {
        ck_assert_int_eq(cpu_facts_read(file, &arena, &cpu, &err), 0);
        FOREACH(core, cpu.cores, cpu.n_cores) {
            if (core->section)
                used[core->section - name_section_at(0)] = true;
        }
    }
    for (size_t i = 0; name_section_at(i); i++)
        ck_assert_msg(used[i], "no file of conf/cpus/ has the names of %s", name_section_at(i)->name);
}
END_TEST

/* Else those events would be refused. */
START_TEST(a_core_has_the_offcore_codes_that_its_names_use)
{
    CLEANUP(arena_release) struct arena arena = { 0 };
    struct cpu_facts cpu;
    struct error err;

    FOREACH(file, cpu_files, n_cpu_files) {
        ck_assert_int_eq(cpu_facts_read(file, &arena, &cpu, &err), 0);
        FOREACH(core, cpu.cores, cpu.n_cores) {
            NAME_SECTION_FOREACH(name, core->section) {
                const struct event_definition event = name_section_decode(name);
                const uint64_t code = event.config & 0xffff;

                if (event.config1 && config_is_offcore(code) && code != core->offcore[0] &&
                    code != core->offcore[1])
                    ck_abort_msg("%s lacks the code of %s under 'offcore'", file->path, name);
            }
        }
    }
}
END_TEST

START_TEST(counters_and_width_are_those_of_the_simulation)
{
    static const char *const names[] = { "haswell",   "skylakex",    "icelakex",     "sapphirerapids",
                                         "alderlake", "goldmont",    "sierraforest", "amdzen4",
                                         "amdzen5",   "neoverse-n2", "neoverse-v2" };
    CLEANUP(arena_release) struct arena arena = { 0 };
    struct cpu_facts cpu;
    struct error err;

    for (size_t i = 0; i < ARRAY_LEN(names); i++) {
        const struct cpu_identity identity = cpu_file_identity(cpu_file_by_name(names[i]));

        ck_assert_int_eq(cpu_facts_read(cpu_file_by_name(names[i]), &arena, &cpu, &err), 0);
        FOREACH(core, cpu.cores, cpu.n_cores) {
            const struct core_model model =
                model_identify(&identity, core->pmu.name ? core->pmu.name : "cpu", true, false);
            ck_assert_msg(core->n_general == model.n_general && core->width == model.width, "%s", names[i]);
        }
    }
}
END_TEST

static const struct {
    struct cpu_identity identity;
    const char *name;
} identities[] = {
    { { CPU_ARCH_X86, "GenuineIntel", .family = 6, .model = 0x55, .stepping = 4 }, "skylakex" },
    { { CPU_ARCH_X86, "GenuineIntel", .family = 6, .model = 0x55, .stepping = 5 }, "cascadelakex" },
    { { CPU_ARCH_X86, "AuthenticAMD", .family = 25, .model = 0x11, .stepping = 1 }, "amdzen4" },
    { { CPU_ARCH_X86, "AuthenticAMD", .family = 25, .model = 0x21 }, "amdzen3" },
    { { CPU_ARCH_X86, "AuthenticAMD", .family = 6, .model = 0x55 }, NULL },
    { { CPU_ARCH_ARM64, .midr = 0x413fd0c1 }, "neoverse-n1" },
    { { CPU_ARCH_ARM64, .midr = 0x6d0fd490 }, "neoverse-n2" },
    { { CPU_ARCH_POWER, .pvr = 0x004e1203 }, "power9" },
};

START_TEST(a_cpu_is_found_by_its_identity)
{
    const struct cpu_file *file = cpu_file_by_identity(&identities[_i].identity);

    ck_assert_pstr_eq(file ? file->name : NULL, identities[_i].name);
}
END_TEST

static const struct {
    const char *ids, *text, *message;
} mistakes[] = {
    { "intel-6-8F", "cores: [{counters: 4, features: [slot]}]", "slot" },
    { "intel-6-8F", "cores: [{counters: 4, names: nowhere}]", "no section 'nowhere'" },
    { "intel-6-8F", "cores: [{counters: 4}, {counters: 4}]", "'pmu'" },
    { "intel-6-8F", "cores: [{counters: 4, events: {A: c7}}]", "write an event" },
    { "intel-6-8F", "{cores: [{counters: 4}], pmus: [rapl]}", "pmus/rapl.yaml" },
    { "intel-6-8F", "cores: []", "needs 'cores'" },
    { "intel-6-8F, intel-8F", "cores: [{counters: 4}]", "'intel-8F'" },
    { "intel-6-90..8F", "cores: [{counters: 4}]", "'intel-6-90..8F'" },
};

START_TEST(a_mistake_in_a_file_is_named)
{
    const struct cpu_file file = {
        "x", "x.yaml", (const unsigned char *)mistakes[_i].text, strlen(mistakes[_i].text), mistakes[_i].ids,
        ""
    };
    CLEANUP(arena_release) struct arena arena = { 0 };
    struct cpu_facts cpu;
    struct error err;

    ck_assert_int_eq(cpu_facts_read(&file, &arena, &cpu, &err), -EINVAL);
    ck_assert_msg(strstr(err.message, "x.yaml:1") && strstr(err.message, mistakes[_i].message), "%s",
                  err.message);
}
END_TEST

static char directory[] = "/tmp/pmustatd-test-XXXXXX";

static const char *write_file(struct arena *arena, const char *name, const char *text)
{
    const char *path = arena_printf(arena, "%s/%s", directory, name);
    FILE *file = fopen(path, "we");

    ck_assert(file && fputs(text, file) >= 0 && fclose(file) == 0);
    return path;
}

static void make_directory(void)
{
    memset(directory + strlen(directory) - 6, 'X', 6);
    ck_assert(mkdtemp(directory));
}

/* The code of `spec` on the third type of core of a hybrid with this model number, or 0. */
static uint64_t code_on_third_type(unsigned model, const char *catalog, const char *spec)
{
    CLEANUP(machine_freep) struct machine *machine = NULL;
    CLEANUP(resolver_freep) struct resolver *resolver = NULL;
    struct event event;
    struct error err;

    ck_assert_int_eq(cpu_describe("alderlake", &machine, &err), 0);
    machine->pmus[0].name = "cpu_lowpower";
    machine->pmus[0].identity.model = machine->pmus[1].identity.model = model;
    ck_assert_msg(resolver_new(machine, (struct catalog_list){ &catalog, 1, false }, &resolver, &err) == 0,
                  "%s", err.message);
    ck_assert_int_eq(event_resolve(resolver, resolver_core_type(resolver, 1), spec, &event, &err), 0);
    ck_assert_uint_eq(event.attr.config[0], 0x01ae);
    return event_resolve(resolver, resolver_core_type(resolver, 0), spec, &event, &err) < 0
               ? 0
               : event.attr.config[0];
}

START_TEST(a_third_core_type_never_gets_the_codes_of_the_first)
{
    CLEANUP(arena_release) struct arena arena = { 0 };
    const char *const name = "UOPS_ISSUED.ANY";

    make_directory();
    const char *big =
        write_file(&arena, "big.tsv", "EventName\tEventCode\tUMask\nUOPS_ISSUED.ANY\t0xae\t0x01\n");
    const char *low =
        write_file(&arena, "low.tsv", "EventName\tEventCode\tUMask\nUOPS_ISSUED.ANY\t0x0e\t0x00\n");
    const char *map =
        write_file(&arena, "mapfile.csv",
                   "Family-model,Version,Filename,EventType,Core Type,Native Model ID,Core Role Name\n"
                   "GenuineIntel-6-(97|F0),V1,/big.tsv,hybridcore,0x40,0x3,Core\n"
                   "GenuineIntel-6-F0,V1,/low.tsv,hybridcore,0x20,0x2,LowPower_Atom\n");

    ck_assert_uint_eq(code_on_third_type(0xf0, map, name), 0x0e);
    ck_assert_uint_eq(code_on_third_type(0x97, map, name), 0);
    ck_assert_uint_eq(code_on_third_type(0xf0, big, name), 0);
    ck_assert_uint_eq(code_on_third_type(0x97, big, name), 0);
    ck_assert(unlink(big) == 0 && unlink(low) == 0 && unlink(map) == 0 && rmdir(directory) == 0);
}
END_TEST

START_TEST(catalogs_are_read_once_for_another_cpu)
{
    CLEANUP(arena_release) struct arena arena = { 0 };
    CLEANUP(machine_freep) struct machine *machine = NULL;
    CLEANUP(resolver_freep) struct resolver *resolver = NULL;
    struct event event;
    struct error err;

    make_directory();
    const char *path =
        write_file(&arena, "own.tsv", "EventName\tEventCode\tUMask\nA\t0x1a0\t0x01\nB\t0x1a0\t0x02\n");
    ck_assert_int_eq(cpu_describe("haswell", &machine, &err), 0);
    ck_assert_int_eq(resolver_new(machine, (struct catalog_list){ &path, 1, false }, &resolver, &err), 0);
    ck_assert_int_eq(event_resolve_on_cpu(resolver, "amdzen4", "A", &event, &err), 0);
    ck_assert(unlink(path) == 0 && rmdir(directory) == 0);

    ck_assert_int_eq(event_resolve_on_cpu(resolver, "AMDZEN4", "B", &event, &err), 0);
    ck_assert_uint_eq(event.attr.config[0], 0x1000002a0);
    ck_assert_int_eq(event_resolve_on_cpu(resolver, "amdzen3", "B", &event, &err), -EINVAL);
    ck_assert_msg(strstr(err.message, "own.tsv"), "%s", err.message);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, every_file_is_read_and_recognises_its_own_cpu, 0, (int)n_cpu_files);
    tcase_add_test(tests, every_section_of_names_belongs_to_a_cpu);
    tcase_add_test(tests, a_core_has_the_offcore_codes_that_its_names_use);
    tcase_add_test(tests, counters_and_width_are_those_of_the_simulation);
    tcase_add_loop_test(tests, a_cpu_is_found_by_its_identity, 0, ARRAY_LEN(identities));
    tcase_add_loop_test(tests, a_mistake_in_a_file_is_named, 0, ARRAY_LEN(mistakes));
    tcase_add_test(tests, a_third_core_type_never_gets_the_codes_of_the_first);
    tcase_add_test(tests, catalogs_are_read_once_for_another_cpu);
}
