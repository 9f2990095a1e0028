/* doctor_hardware.c: the PMUs, and how many of their counters can really be had. */
#include <ctype.h>
#include <string.h>

#include "doctor_hardware.h"
#include "pmustatd/base/units.h"

enum { N_ANCHORS = 2, MAX_PROBES = 34, MAX_WAITS = 30 };
#define WAIT_NS (10 * NS_PER_MSEC)

/* One group: cycles, instructions, and as many fillers as the kernel accepts. */
struct probe {
    int fds[MAX_PROBES];
    size_t n;
};

static void probe_release(struct probe *probe)
{
    while (probe->n > 0)
        kernel_event_close(probe->fds[--probe->n]);
}

/* Without a `spec`, adds a filler. */
static int probe_add(struct probe *probe, const struct doctor *doctor, const struct core_type *type,
                     const char *spec, int cpu)
{
    struct event event;
    struct error err;

    int r = spec ? event_resolve(doctor->resolver, type, spec, &event, &err)
                 : event_resolve_filler(doctor->resolver, type, &event, &err);
    if (r >= 0)
        r = kernel_event_open(&event.attr, cpu, probe->n > 0 ? probe->fds[0] : -1);
    if (r >= 0)
        probe->fds[probe->n++] = r;
    return r;
}

/* The kernel takes turns between us and other unpinned users, so a group that fits may have to wait. */
static bool probe_runs(const struct probe *probe, struct group_reading *reading)
{
    bool ran = false;

    (void)kernel_group_enable(probe->fds[0]);
    for (int i = 0; i < MAX_WAITS && !ran; i++) {
        kernel_sleep_ns(WAIT_NS);
        ran = kernel_group_read(probe->fds[0], reading) == 0 && reading->running_ns > 0;
    }
    (void)kernel_group_disable(probe->fds[0]);
    return ran;
}

static void check_counters(struct doctor *doctor, const struct core_type *type, int cpu, bool watchdog)
{
    CLEANUP(probe_release) struct probe probe = { 0 };
    struct group_reading reading = { 0 };
    const char *name = type->pmu->name;

    int r = probe_add(&probe, doctor, type, "cycles", cpu);
    if (r >= 0)
        r = probe_add(&probe, doctor, type, "instructions", cpu);
    if (r < 0) {
        doctor_report(doctor, VERDICT_PROBLEM, "counters", "%s: cannot open %s on CPU %d: %s", name,
                      probe.n ? "instructions" : "cycles", cpu, strerror(-r));
        doctor_fix("see what `dmesg | grep -i -e pmu -e perf` says of the PMU's driver");
        return;
    }
    while (probe.n < MAX_PROBES && r >= 0)
        r = probe_add(&probe, doctor, type, NULL, cpu);

    const size_t n_accepted = probe.n;
    while (probe.n >= N_ANCHORS && !probe_runs(&probe, &reading))
        kernel_event_close(probe.fds[--probe.n]);

    if (probe.n < N_ANCHORS) {
        doctor_report(doctor, VERDICT_PROBLEM, "counters", "%s: others have pinned the counters of CPU %d",
                      name, cpu);
    } else if (reading.values[0] == 0) {
        doctor_report(doctor, VERDICT_PROBLEM, "counters",
                      "%s: the counters run on CPU %d, but count nothing", name, cpu);
        doctor_fix("the hypervisor shows a PMU that it does not provide; turn on its virtual PMU");
        return;
    } else {
        doctor_report(doctor, probe.n < n_accepted ? VERDICT_NOTE : VERDICT_OK, "counters",
                      "%s: %zu of %zu are usable beside cycles and instructions, tried on CPU %d", name,
                      probe.n - N_ANCHORS, n_accepted - N_ANCHORS, cpu);
    }
    if (n_accepted - probe.n > (watchdog ? 1 : 0))
        doctor_fix("stop the program that pins counters; see `counter users`");
}

/* The length of "uncore_imc" in "uncore_imc_3". */
static size_t stem_length(const char *name)
{
    const char *last = strrchr(name, '_');

    return last && isdigit((unsigned char)last[1]) ? (size_t)(last - name) : strlen(name);
}

static void report_other_pmus(struct doctor *doctor, const struct machine *machine)
{
    CLEANUP(buffer_release) struct buffer names = { 0 };

    for (size_t i = 0, n_boxes; i < machine->n_pmus; i += n_boxes) {
        const char *name = machine->pmus[i].name;
        const size_t stem = stem_length(name);

        n_boxes = 1;
        if (machine->pmus[i].kind == PMU_CORE)
            continue;
        while (i + n_boxes < machine->n_pmus && stem_length(machine->pmus[i + n_boxes].name) == stem &&
               strncmp(machine->pmus[i + n_boxes].name, name, stem) == 0)
            n_boxes++;
        buffer_add(&names, names.length ? ", " : "");
        if (n_boxes > 1)
            buffer_printf(&names, "%.*s (%zu)", (int)stem, name, n_boxes);
        else
            buffer_add(&names, name);
    }
    doctor_report(doctor, VERDICT_OK, "other PMUs", "%s", names.length ? buffer_text(&names) : "none");
}

static void report_core_pmu(struct doctor *doctor, const struct core_type *type)
{
    if (!type->pmu) {
        doctor_report(doctor, VERDICT_PROBLEM, "core PMU", "there is none, so no FLOPS, IPC or top-down");
        doctor_fix(
            "in a VM, turn on the virtual PMU (QEMU: -cpu host,pmu=on), or pick a machine type with one");
    } else if (strcmp(type->cpu_name, "unknown") == 0) {
        doctor_report(doctor, VERDICT_NOTE, "core PMU", "%s, of a CPU whose event names are not built in",
                      type->pmu->name);
        doctor_fix("name the vendor's event files under `catalogs:`, or use raw codes");
    } else {
        doctor_report(doctor, VERDICT_OK, "core PMU", "%s (%s)", type->pmu->name, type->cpu_name);
    }
}

static bool report_watchdog(struct doctor *doctor)
{
    char text[16];
    bool on = kernel_read_text("/proc/sys/kernel/nmi_watchdog", text, sizeof(text)) == 0 && text[0] == '1';

    doctor_report(doctor, on ? VERDICT_NOTE : VERDICT_OK, "NMI watchdog", "%s",
                  on ? "on; on x86 it holds one counter of each CPU, which can lower coverage" : "off");
    if (on)
        doctor_fix("if you can do without detection of hard lockups: sysctl kernel.nmi_watchdog=0");
    return on;
}

void doctor_check_hardware(struct doctor *doctor)
{
    const struct machine *machine = resolver_machine(doctor->resolver);
    const struct cpu_identity *identity = &machine->identity;
    const size_t n_types = resolver_n_core_types(doctor->resolver);

    doctor_report(doctor, VERDICT_OK, "CPU", "%s",
                  *identity->model_name ? identity->model_name : identity->vendor);
    for (size_t i = 0; i < n_types; i++)
        report_core_pmu(doctor, resolver_core_type(doctor->resolver, i));
    report_other_pmus(doctor, machine);
    if (machine->has_mediated_pmu)
        doctor_report(doctor, VERDICT_NOTE, "mediated PMU",
                      "KVM lends guests the whole PMU, so core events count the host alone");

    bool watchdog = report_watchdog(doctor);
    for (size_t i = 0; i < n_types; i++) {
        const struct core_type *type = resolver_core_type(doctor->resolver, i);
        struct cpulist cpus = doctor->cpus;

        if (!type->pmu)
            continue;
        cpulist_intersect(&cpus, &type->pmu->cpus);
        if (doctor->may_count && cpulist_size(&cpus) > 0)
            check_counters(doctor, type, cpulist_next(&cpus, -1), watchdog);
        else
            doctor_report(doctor, VERDICT_NOTE, "counters", "%s: not tried, for lack of %s", type->pmu->name,
                          doctor->may_count ? "a CPU that the config counts on" : "permission");
    }
}
