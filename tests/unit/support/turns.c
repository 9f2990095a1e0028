#include "unit/support/turns.h"

double coverage(struct monitor *monitor, const char *group, double seconds)
{
    const double before = drive_value(monitor, "pmu_group_running_seconds_total group=%s", group);

    drive_for(monitor, SECONDS(seconds));
    return (drive_value(monitor, "pmu_group_running_seconds_total group=%s", group) - before) / seconds;
}

struct sim_costs costs_of(struct monitor *monitor, int cpu, double seconds)
{
    const struct sim_costs before = sim_costs(cpu);

    drive_for(monitor, SECONDS(seconds));
    return (struct sim_costs){ .n_ipis = sim_costs(cpu).n_ipis - before.n_ipis,
                               .n_switches = sim_costs(cpu).n_switches - before.n_switches,
                               .n_enables = sim_costs(cpu).n_enables - before.n_enables };
}
