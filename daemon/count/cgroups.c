#include "pmustatd/count/cgroups.h"

#include <math.h>
#include <string.h>

#include "pmustatd/base/log.h"
#include "pmustatd/base/units.h"
#include "pmustatd/count/cgroup_table.h"

/* Cgroups that may run within a second. Descendants and unmatched ones take room too. */
enum { MIN_CAPACITY = 2048 };
/* The cgroups' estimates of FLOPS can exceed the host's. The excess must not turn up after a job has ended.
 */
#define UNPAID_FLOPS_LIFE_NS 3e9

static const struct metric_family families[N_QUANTITIES] = {
    { "pmu_cgroup_instructions_total", "Instructions that the cgroup retired.", .type = METRIC_COUNTER },
    { "pmu_cgroup_cycles_total", "Core cycles for which the cgroup ran.", .type = METRIC_COUNTER },
    { "pmu_cgroup_flops_total", "The cgroup's floating-point operations, in all precisions.",
      .type = METRIC_COUNTER },
};
static const struct metric_family seconds_family = { "pmu_cgroup_cpu_seconds_total",
                                                     "Time for which the cgroup ran.",
                                                     .type = METRIC_COUNTER };
static const struct metric_family overflowed_family = {
    "pmu_cgroup_overflowed", "Cgroups past the limit, which share the series /overflow.", .type = METRIC_GAUGE
};
static const struct metric_family lost_family = {
    "pmu_cgroup_lost_cpu_seconds_total",
    "CPU time that no cgroup was charged for, because too many ran at once.", .type = METRIC_COUNTER
};

/* CPUs whose tallies are added up in the kernel. */
struct lane {
    uint64_t signature;
    size_t n_parts, n_cpus;
    bool has_tallies; /* the kernel may hold some, so it cannot be given another meaning yet */
};

struct tapped_cpu {
    struct tapping tapping;
    bool watched;
};

struct cgroups {
    const struct config_cgroups *config;
    int root_fd;
    struct cgroup_tap *tap;
    size_t capacity;
    enum reason reason; /* why there is no tap */
    struct error detail;
    bool collection_failed;

    struct tapped_cpu *cpus; /* by number */
    size_t n_cpus;
    struct lane lanes[CGROUP_LANES];
    struct cgroup_table table;
    double credit[N_QUANTITIES];
    uint64_t lost_ns, collected_ns, paid_ns;
};

struct cgroups *cgroups_new(void)
{
    struct cgroups *cgroups = calloc(1, sizeof(*cgroups));

    if (cgroups)
        cgroups->root_fd = -1;
    return cgroups;
}

static void detach(struct cgroups *cgroups)
{
    kernel_cgroup_tap_close(TAKE_PTR(cgroups->tap));
    if (cgroups->root_fd >= 0)
        kernel_cgroup_close_root(cgroups->root_fd);
    cgroups->root_fd = -1;
}

void cgroups_free(struct cgroups *cgroups)
{
    if (!cgroups)
        return;
    detach(cgroups);
    cgroup_table_release(&cgroups->table);
    free(cgroups->cpus);
    free(cgroups);
}

void cgroups_configure(struct cgroups *cgroups, const struct config_cgroups *config)
{
    const size_t capacity = 2 * config->limit > MIN_CAPACITY ? 2 * config->limit : MIN_CAPACITY;

    cgroups->config = config;
    cgroup_table_conform(&cgroups->table, config);
    if (cgroups->tap && cgroups->capacity == capacity)
        return;
    detach(cgroups);
    cgroups->capacity = capacity;
    cgroups->detail.message[0] = '\0';
    int r = cgroups->root_fd = kernel_cgroup_open_root();
    if (r >= 0)
        r = kernel_cgroup_tap_open(cgroups->root_fd, capacity, CGROUP_LANES, &cgroups->tap, &cgroups->detail);
    cgroups->reason = r < 0 ? reason_from_tap_error(r) : REASON_OK;
    if (r < 0)
        log_warn("cgroups: not measured (%s%s%s). %s %s", reason_name(cgroups->reason),
                 *cgroups->detail.message ? ": " : "", cgroups->detail.message,
                 reason_meaning(cgroups->reason), reason_fix(cgroups->reason));
}

/* NULL unless the site is watched. */
static struct tapped_cpu *watched_cpu(const struct cgroups *cgroups, const struct site *site)
{
    const size_t cpu = (size_t)site->post->cpu;

    return site->post->cpu >= 0 && cpu < cgroups->n_cpus && cgroups->cpus[cpu].watched ? &cgroups->cpus[cpu]
                                                                                       : NULL;
}

static struct lane *find_lane(struct cgroups *cgroups, uint64_t signature)
{
    struct lane *unused = NULL;

    FOREACH(lane, cgroups->lanes, CGROUP_LANES) {
        if (lane->signature == signature)
            return lane;
        if (!unused && !lane->has_tallies)
            unused = lane;
    }
    return unused;
}

void cgroups_watch(struct cgroups *cgroups, const struct site *site, double *scratch)
{
    const size_t cpu = (size_t)site->post->cpu;

    if (!cgroups->tap || site->post->cpu < 0)
        return;
    if (cpu >= cgroups->n_cpus) {
        struct tapped_cpu *grown = reallocarray(cgroups->cpus, cpu + 1, sizeof(*grown));
        if (!grown)
            return;
        memset(grown + cgroups->n_cpus, 0, (cpu + 1 - cgroups->n_cpus) * sizeof(*grown));
        cgroups->cpus = grown;
        cgroups->n_cpus = cpu + 1;
    }
    struct tapping *tapping = &cgroups->cpus[cpu].tapping;
    tapping_make(tapping, site, cgroups->config, scratch);
    struct lane *lane = find_lane(cgroups, tapping->signature);
    if (!lane)
        return;
    tapping->watch.lane = (uint32_t)(lane - cgroups->lanes);
    if (kernel_cgroup_watch(cgroups->tap, site->post->cpu, &tapping->watch) < 0)
        return;
    *lane = (struct lane){ tapping->signature, tapping->watch.n_parts, lane->n_cpus + 1, true };
    cgroups->cpus[cpu].watched = true;
}

bool cgroups_is_watching(const struct cgroups *cgroups, const struct site *site)
{
    return watched_cpu(cgroups, site);
}

void cgroups_unwatch(struct cgroups *cgroups, const struct site *site)
{
    struct tapped_cpu *cpu = watched_cpu(cgroups, site);

    if (!cpu)
        return;
    kernel_cgroup_unwatch(cgroups->tap, site->post->cpu, true);
    cgroups->lanes[cpu->tapping.watch.lane].n_cpus--;
    cpu->watched = false;
}

void cgroups_flush(struct cgroups *cgroups, const struct site *site)
{
    const struct tapped_cpu *cpu = watched_cpu(cgroups, site);

    if (cpu && cpu->tapping.watch.n_parts > QUANTITY_FLOPS)
        kernel_cgroup_flush(cgroups->tap, site->post->cpu);
}

static void take_record(const struct cgroup_record *record, void *context)
{
    struct cgroups *cgroups = context;
    const struct lane *lane = &cgroups->lanes[record->lane];
    struct cgroup_entry *entry = NULL;

    int r = cgroup_table_enter(&cgroups->table, cgroups->config, record->path, cgroups->collected_ns, &entry);
    if (r == 0 && !entry)
        return;
    if (r == 0 && !entry->lanes[record->lane])
        entry->lanes[record->lane] = calloc(1, sizeof(struct lane_account));
    if (r < 0 || !entry->lanes[record->lane]) {
        cgroups->lost_ns += record->tally->ns;
        return;
    }
    struct lane_account *account = entry->lanes[record->lane];
    if (account->signature != lane->signature)
        *account = (struct lane_account){ .signature = lane->signature };
    lane_account_add(account, record->tally, lane->n_parts);
    total_add(&entry->seconds, ns_to_seconds(record->tally->ns));
}

static void settle_entry(struct cgroup_entry *entry)
{
    bool waiting[N_QUANTITIES] = { false };

    for (size_t i = 0; i < CGROUP_LANES; i++) {
        if (entry->lanes[i])
            lane_account_settle(entry->lanes[i], entry->unpaid, waiting);
    }
    for (size_t i = 0; i < N_QUANTITIES; i++)
        entry->shown[i] |= !waiting[i];
}

void cgroups_collect(struct cgroups *cgroups)
{
    uint64_t lost_ns = 0;

    if (!cgroups->tap)
        return;
    cgroups->collected_ns = kernel_now_ns();
    cgroups->collection_failed = kernel_cgroup_collect(cgroups->tap, take_record, cgroups, &lost_ns) < 0;
    cgroups->lost_ns += lost_ns;
    for (size_t i = 0; i < CGROUP_LANES && !cgroups->collection_failed; i++)
        cgroups->lanes[i].has_tallies = cgroups->lanes[i].n_cpus > 0;
    for (size_t i = 0; i < cgroups->table.n_entries; i++)
        settle_entry(cgroups->table.entries[i]);
    cgroup_table_expire(&cgroups->table, cgroups->root_fd, cgroups->collected_ns);
}

void cgroups_credit(struct cgroups *cgroups, const struct site *site, const double *counts)
{
    const struct tapped_cpu *cpu = watched_cpu(cgroups, site);

    if (cpu)
        tapping_add_counts(&cpu->tapping, counts, cgroups->credit);
}

void cgroups_pay(struct cgroups *cgroups)
{
    const struct cgroup_table *table = &cgroups->table;
    const double flops_kept = exp(-(double)(cgroups->collected_ns - cgroups->paid_ns) / UNPAID_FLOPS_LIFE_NS);

    cgroups->paid_ns = cgroups->collected_ns;
    for (size_t quantity = 0; quantity < N_QUANTITIES; quantity++) {
        double unpaid = 0;

        for (size_t i = 0; i < table->n_entries; i++)
            unpaid += table->entries[i]->unpaid[quantity];
        const double share = unpaid > cgroups->credit[quantity] ? cgroups->credit[quantity] / unpaid : 1;
        cgroups->credit[quantity] = fmax(0, cgroups->credit[quantity] - unpaid);
        for (size_t i = 0; i < table->n_entries; i++) {
            struct cgroup_entry *entry = table->entries[i];

            total_add(&entry->totals[quantity], share * entry->unpaid[quantity]);
            entry->unpaid[quantity] *= (1 - share) * (quantity == QUANTITY_FLOPS ? flops_kept : 1);
        }
    }
}

/* A sum that lacks one of its CPUs is a wrong number. N_QUANTITIES stands for CPU time. */
static enum reason judge(const struct cgroups *cgroups, const struct site *sites, size_t n_sites,
                         enum quantity quantity)
{
    enum reason reason = cgroups->collection_failed ? REASON_OPEN_FAILED : REASON_OK;
    size_t n_cpus = 0;

    if (!cgroups->tap)
        return cgroups->reason;
    FOREACH(site, sites, n_sites) {
        const struct tapped_cpu *cpu = watched_cpu(cgroups, site);

        if (site->post->cpu < 0)
            continue;
        n_cpus++;
        if (!cpu)
            reason = reason_worst(reason, site->open ? REASON_OPEN_FAILED : site->withheld);
        else if (quantity != N_QUANTITIES)
            reason = reason_worst(reason, tapping_reason(&cpu->tapping, site, quantity));
    }
    return n_cpus > 0 ? reason : REASON_NO_CPUS;
}

static void add_totals(const struct cgroup_table *table, enum quantity quantity, struct samples *samples)
{
    for (size_t i = 0; i < table->n_entries; i++) {
        const struct cgroup_entry *entry = table->entries[i];

        if (entry->overflowed)
            continue;
        if (quantity == N_QUANTITIES)
            samples_add(samples, &seconds_family, &no_labels, &entry->labels, entry->seconds.value);
        else if (entry->shown[quantity])
            samples_add(samples, &families[quantity], &no_labels, &entry->labels,
                        floor(entry->totals[quantity].value));
    }
}

size_t cgroups_report(const struct cgroups *cgroups, const struct site *sites, size_t n_sites,
                      struct metric_status *statuses, struct samples *samples)
{
    const enum reason seconds = judge(cgroups, sites, n_sites, N_QUANTITIES),
                      ipc = judge(cgroups, sites, n_sites, QUANTITY_INSTRUCTIONS),
                      flops = judge(cgroups, sites, n_sites, QUANTITY_FLOPS);
    size_t n = 0;

    statuses[n++] = (struct metric_status){ "cgroups", seconds, cgroups->detail.message };
    if (cgroups->config->ipc)
        statuses[n++] = (struct metric_status){ "cgroups_ipc", ipc, "" };
    if (cgroups->config->flops)
        statuses[n++] = (struct metric_status){ "cgroups_flops", flops, "" };
    if (seconds != REASON_OK)
        return n;
    add_totals(&cgroups->table, N_QUANTITIES, samples);
    if (cgroups->config->ipc && ipc == REASON_OK) {
        add_totals(&cgroups->table, QUANTITY_INSTRUCTIONS, samples);
        add_totals(&cgroups->table, QUANTITY_CYCLES, samples);
    }
    if (cgroups->config->flops && flops == REASON_OK)
        add_totals(&cgroups->table, QUANTITY_FLOPS, samples);
    samples_add(samples, &overflowed_family, &no_labels, &no_labels, (double)cgroups->table.n_overflowed);
    samples_add(samples, &lost_family, &no_labels, &no_labels, ns_to_seconds(cgroups->lost_ns));
    return n;
}
