#include "identity.h"

#include <stdio.h>
#include <string.h>

#include "pmustatd/host/kernel.h"

/* Copies the value of the first "key : value" line of /proc/cpuinfo. */
static bool cpuinfo_text(const char *cpuinfo, const char *key, char *value, size_t size)
{
    size_t length = strlen(key);

    for (const char *line = cpuinfo; *line; line += strspn(line, "\n")) {
        if (strncmp(line, key, length) == 0) {
            const char *colon = line + length + strspn(line + length, " \t");
            if (*colon == ':') {
                const char *start = colon + 1 + strspn(colon + 1, " ");
                (void)snprintf(value, size, "%.*s", (int)strcspn(start, "\n"), start);
                return true;
            }
        }
        line += strcspn(line, "\n");
    }
    return false;
}

static unsigned cpuinfo_number(const char *cpuinfo, const char *key)
{
    char value[32];

    return cpuinfo_text(cpuinfo, key, value, sizeof(value)) ? (unsigned)strtoul(value, NULL, 10) : 0;
}

static bool read_x86(const char *cpuinfo, struct cpu_identity *identity)
{
    if (!cpuinfo_text(cpuinfo, "vendor_id", identity->vendor, sizeof(identity->vendor)))
        return false;
    identity->arch = CPU_ARCH_X86;
    identity->family = cpuinfo_number(cpuinfo, "cpu family");
    identity->model = cpuinfo_number(cpuinfo, "model");
    identity->stepping = cpuinfo_number(cpuinfo, "stepping");
    (void)cpuinfo_text(cpuinfo, "model name", identity->model_name, sizeof(identity->model_name));
    return true;
}

/* The PVR is used and not the `cpu` line, which names the compatibility mode and not the hardware. */
static bool read_power(const char *cpuinfo, struct cpu_identity *identity)
{
    char revision[64];
    char *end = NULL;

    if (!cpuinfo_text(cpuinfo, "revision", revision, sizeof(revision)))
        return false;
    const char *pvr = strstr(revision, "(pvr ");
    if (!pvr)
        return false;
    identity->arch = CPU_ARCH_POWER;
    identity->pvr = (uint32_t)strtoul(pvr + strlen("(pvr "), &end, 16) << 16;
    identity->pvr |= (uint32_t)strtoul(end, NULL, 16);
    (void)snprintf(identity->vendor, sizeof(identity->vendor), "IBM");
    (void)cpuinfo_text(cpuinfo, "cpu", identity->model_name, sizeof(identity->model_name));
    return true;
}

static int notice_generic_driver(struct cpu_identity *identity)
{
    char driver[32];

    int r = kernel_read_text("/sys/bus/event_source/devices/cpu/caps/pmu_name", driver, sizeof(driver));
    if (r == 0 && (strcmp(driver, "ISAv3") == 0 || strcmp(driver, "GENERIC_COMPAT") == 0))
        identity->pvr = 0;
    return r;
}

static int read_arm64(int cpu, struct cpu_identity *identity)
{
    static const char *const implementers[256] = {
        [0x41] = "ARM",    [0x42] = "Broadcom", [0x43] = "Cavium", [0x46] = "Fujitsu",   [0x48] = "HiSilicon",
        [0x4e] = "NVIDIA", [0x51] = "Qualcomm", [0x61] = "Apple",  [0x6d] = "Microsoft", [0xc0] = "Ampere",
    };
    char path[128], text[32];

    (void)snprintf(path, sizeof(path), "/sys/devices/system/cpu/cpu%d/regs/identification/midr_el1", cpu);
    int r = kernel_read_text(path, text, sizeof(text));
    if (r < 0)
        return r;
    identity->arch = CPU_ARCH_ARM64;
    identity->midr = (uint32_t)strtoull(text, NULL, 16);
    const char *vendor = implementers[identity->midr >> 24];
    (void)snprintf(identity->vendor, sizeof(identity->vendor), "%s", vendor ? vendor : "unknown");
    return 0;
}

int identity_read(int cpu, struct cpu_identity *ret)
{
    char cpuinfo[2048]; /* what we need is at the top of the first CPU's record */

    *ret = (struct cpu_identity){ .vendor = "unknown" };
    int r = read_arm64(cpu, ret);
    if (r != -ENOENT && r != -EACCES)
        return r;
    r = kernel_read_text("/proc/cpuinfo", cpuinfo, sizeof(cpuinfo));
    return r == 0 && !read_x86(cpuinfo, ret) && read_power(cpuinfo, ret) ? notice_generic_driver(ret) : r;
}
