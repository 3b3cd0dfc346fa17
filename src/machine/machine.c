#include "machine/machine.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/perf_clock.h"
#include "base/procfs.h"

static void read_cpu_model(char *model, size_t size_bytes)
{
    char text[2048]; /* the first CPU is enough, and asking for all is slow on a large node */
    procfs_read("/proc/cpuinfo", text, sizeof text);
    const char *line = strstr(text, "\nmodel name");
    const char *name = line ? strstr(line, ": ") : NULL;
    name = name ? name + 2 : "";
    snprintf(model, size_bytes, "%.*s", (int)strcspn(name, "\n"), name);
}

/* The monotonic clock starts at boot, and a time namespace shifts it. */
static void read_clock_domain(struct machine *machine)
{
    char boot[40];
    procfs_read("/proc/sys/kernel/random/boot_id", boot, sizeof boot);
    boot[strcspn(boot, "\n")] = 0;
    struct stat time_namespace = {0};
    stat("/proc/self/ns/time", &time_namespace);
    snprintf(machine->clock_domain, sizeof machine->clock_domain, "%s/%ju",
             *boot ? boot : machine->host, (uintmax_t)time_namespace.st_ino);
}

void machine_describe(struct machine *machine)
{
    struct utsname names = {0};
    uname(&names);
    snprintf(machine->host, sizeof machine->host, "%s", names.nodename);
    snprintf(machine->architecture, sizeof machine->architecture, "%s", names.machine);
    snprintf(machine->kernel, sizeof machine->kernel, "%s", names.release);
    read_cpu_model(machine->cpu_model, sizeof machine->cpu_model);
    read_clock_domain(machine);
    machine->cpu_count = (uint32_t)sysconf(_SC_NPROCESSORS_ONLN);

    struct timespec tick = clock_timespec(4 * NS_PER_MS);
    clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    machine->tick_ns = (uint64_t)tick.tv_nsec;
}

int machine_check_perf_sampling(struct error *error)
{
    AUTO_CLOSE int descriptor = perf_clock_open(NS_PER_MS);
    if (descriptor >= 0)
        return 0;
    switch (errno) {
    case EACCES:
        return error_set(error, "perf_event is not allowed for this user (EACCES). An "
                                "administrator can set kernel.perf_event_paranoid to 2 or less.");
    case EPERM:
        return error_set(error,
                         "perf_event is blocked (EPERM), as containers do with a seccomp "
                         "filter. Allow perf_event_open there, or run outside the container.");
    case ENOENT:
    case ENOSYS:
    case ENODEV:
    case EOPNOTSUPP:
        return error_set(error, "this kernel does not offer perf_event's software clock (%m). It "
                                "takes a kernel built with CONFIG_PERF_EVENTS.");
    default:
        return error_set(error, "perf_event cannot be opened: %m.");
    }
}
