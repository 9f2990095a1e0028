/* Which PMU takes an event, and at what rate it counts there. */
#include <linux/perf_event.h>

#include "sim/state.h"

static double socket_rate(int socket, enum sim_socket_quantity quantity)
{
    static const double per_second[] = { [SIM_PACKAGE_JOULES] = 153.7,
                                         [SIM_RAM_JOULES] = 21.3,
                                         [SIM_BYTES_READ] = 31.1e9,
                                         [SIM_BYTES_WRITTEN] = 9.7e9 };

    return per_second[quantity] * (1 + 0.3 * socket);
}

double sim_socket_truth(int socket, enum sim_socket_quantity quantity)
{
    return socket_rate(socket, quantity) * ns_to_seconds(sim.now_ns - BOOT_NS);
}

static int initialise_uncore(struct sim_event *event, const struct event_attr *attr, int socket)
{
    const uint64_t config = attr->config[0];

    if (attr->exclude)
        return -EINVAL;
    event->home = HOME_UNCORE;
    if (attr->type == TYPE_POWER) {
        event->rate.time = socket_rate(socket, config == 2 ? SIM_PACKAGE_JOULES : SIM_RAM_JOULES) * 0x1p32;
        return config == 2 || config == 3 ? 0 : -EINVAL;
    }
    if (attr->type == TYPE_FREE_RUNNING || (config != 0xcf05 && config != 0xf005)) {
        event->rate.time = 1.2e9;
        return 0;
    }
    /* The boxes carry one, two, three and four tenths, in lines of 64 bytes. */
    event->rate.time = socket_rate(socket, config == 0xcf05 ? SIM_BYTES_READ : SIM_BYTES_WRITTEN) / 64 *
                       (attr->type - TYPE_FIRST_BOX + 1) / 10;
    return 0;
}

static int initialise_core(struct sim_event *event, const struct event_attr *attr, const struct core_pmu *pmu)
{
    const struct core_model *model = &pmu->model;
    struct event_attr raw = *attr;

    if (attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE) {
        /* The upper half selects a PMU. Without it, the event is the big cores'. */
        raw.type = attr->config[0] >> 32 ? (uint32_t)(attr->config[0] >> 32) : sim.pmus[0].type;
        raw.config[0] &= UINT32_MAX;
    } else if (attr->type == PERF_TYPE_RAW) {
        raw.type = sim.pmus[0].type;
    }
    if (sim.host.no_pmu || raw.type != pmu->type)
        return -ENOENT;
    if (attr->type == PERF_TYPE_HARDWARE && model_generic_event(model, raw.config[0], &raw.config[0]) < 0)
        return -ENOENT;
    if (attr->type == PERF_TYPE_HW_CACHE) {
        raw.config[1] = raw.config[0];
        raw.config[0] = 0xe1; /* any code that fits every general counter will do */
    }

    event->type = pmu->type;
    event->home = HOME_CORE;
    event->constraint = model_constraint(model, raw.config[0]);
    event->rate = (struct activity){
        .cycles = model_count(model, &raw, (struct activity){ .cycles = 1 }),
        .instructions = model_count(model, &raw, (struct activity){ .instructions = 1 }),
        .flops = model_count(model, &raw, (struct activity){ .flops = 1 }),
        .half = model_count(model, &raw, (struct activity){ .half = 1 }),
    };
    return event->constraint.counters ? 0 : -EINVAL;
}

int event_initialise(struct sim_event *event, const struct event_attr *attr, int cpu)
{
    const struct sim_cpu *where = &sim.cpus[cpu];
    const uint64_t config = attr->config[0];
    const double hertz = where->pmu->model.hertz;

    event->type = attr->type;
    event->home = HOME_SOFTWARE;
    if (attr->type == PERF_TYPE_SOFTWARE) {
        event->rate = config <= PERF_COUNT_SW_TASK_CLOCK
                          ? (struct activity){ .time = 1e9 }
                          : (struct activity){ .cycles = 40000 / (double)config };
        return config < PERF_COUNT_SW_MAX ? 0 : -ENOENT;
    }
    if (attr->type == PERF_TYPE_TRACEPOINT) {
        event->rate.cycles = 10 * (double)config;
        return 0;
    }
    if (attr->type == TYPE_MSR && sim.identity.arch == CPU_ARCH_X86) {
        event->rate = config == 0 ? (struct activity){ .time = 0.75 * hertz }
                                  : (struct activity){ .cycles = config == 1 ? hertz : 0.75 * hertz };
        return attr->exclude || config > 2 ? -EINVAL : 0;
    }
    if (sim.host.uncore && attr->type >= TYPE_POWER && attr->type < TYPE_FIRST_BOX + N_MEMORY_BOXES)
        return initialise_uncore(event, attr, where->socket);
    return initialise_core(event, attr, where->pmu);
}

double event_count(const struct sim_event *event, struct activity activity)
{
    return event->rate.time * activity.time + event->rate.cycles * activity.cycles +
           event->rate.instructions * activity.instructions + event->rate.flops * activity.flops +
           event->rate.half * activity.half;
}

double sim_event_truth(int cpu, const struct event_attr *attr)
{
    double sum = 0;

    FOREACH_CPU(number, cpu)
    {
        struct sim_event event = { 0 };

        if (event_initialise(&event, attr, number) < 0)
            sim_abort("CPU %d has no event %#llx of type %u", number, (unsigned long long)attr->config[0],
                      attr->type);
        sum += event_count(&event, cpu_activity(&sim.cpus[number], sim.now_ns));
    }
    return sum;
}
