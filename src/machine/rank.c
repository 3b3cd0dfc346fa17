#include "machine/rank.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/macros.h"
#include "base/procfs.h"

static uint64_t hash_hydra_job(void);

struct launcher {
    const char *name;
    const char *rank, *count;
    const char *sign;           /* is set too, where several launchers share the two above */
    const char *job[3];         /* name the job, as far as they are set */
    uint64_t (*hash_job)(void); /* where no variable does */
};

/* An MPI's own come first: under mpirun inside an allocation, SLURM_PROCID is 0 everywhere. Open
 * MPI 4's namespace has only 16 bits, so its random key for the network counts too. */
static const struct launcher launchers[] = {
    {"Open MPI", "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE",
     .job = {"PMIX_NAMESPACE", "OMPI_MCA_orte_precondition_transports"}},
    {"Intel MPI", "PMI_RANK", "PMI_SIZE", "I_MPI_HYDRA_UUID", .job = {"I_MPI_HYDRA_UUID"}},
    {"MPICH", "PMI_RANK", "PMI_SIZE", "MPI_LOCALNRANKS", .hash_job = hash_hydra_job},
    {"PALS", "PALS_RANKID", "PMI_SIZE", .job = {"PALS_APID"}},
    {"Slurm", "SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_STEP_NUM_TASKS",
     .job = {"SLURM_JOB_ID", "SLURM_STEP_ID"}},
    {"", "PMI_RANK", "PMI_SIZE", "PMI_SIZE", .job = {"PMI_JOBID", "PMIX_NAMESPACE"}},
};

static const char *find_value(char *const *environment, const char *name)
{
    size_t length = strlen(name);
    for (; *environment; environment++) {
        if (strncmp(*environment, name, length) == 0 && (*environment)[length] == '=')
            return *environment + length + 1;
    }
    return NULL;
}

/* -1 unless the variable is a whole number. */
static int32_t find_number(char *const *environment, const char *name)
{
    const char *text = find_value(environment, name);
    char *end = NULL;
    long number = text && *text ? strtol(text, &end, 10) : -1;
    return number >= 0 && number <= INT32_MAX && !*end ? (int32_t)number : -1;
}

static const struct launcher *find_launcher(char *const *environment)
{
    for (const struct launcher *each = launchers; each < launchers + LENGTH(launchers); each++) {
        int32_t rank = find_number(environment, each->rank);
        int32_t count = find_number(environment, each->count);
        if (rank >= 0 && (count < 0 || rank < count) &&
            (!each->sign || find_value(environment, each->sign)))
            return each;
    }
    return NULL;
}

struct machine_rank machine_find_rank(char *const *environment)
{
    const struct launcher *launcher = find_launcher(environment);
    /* The shell of `srun --pty` is a task, but what is typed there is no part of a parallel job. */
    if (!launcher ||
        (strcmp(launcher->name, "Slurm") == 0 && find_value(environment, "SLURM_PTY_PORT")))
        return (struct machine_rank){.rank = -1, .launcher = ""};
    int32_t count = find_number(environment, launcher->count);
    return (struct machine_rank){find_number(environment, launcher->rank), MAX(count, 0),
                                 launcher->name};
}

static uint64_t hash_text(const char *text, uint64_t hash)
{
    return text ? hash_bytes(text, strlen(text), hash + 1) : hash_number(hash);
}

/* Each node's proxy is told where mpiexec listens, and it made the socket that PMI_FD names. Asking
 * it over that socket would make it take the end of a program without MPI for a crash. */
static uint64_t hash_hydra_job(void)
{
    static const char option[] = "--control-port";
    struct ucred proxy = {0};
    socklen_t size_bytes = sizeof proxy;
    if (getsockopt(find_number(environ, "PMI_FD"), SOL_SOCKET, SO_PEERCRED, &proxy, &size_bytes) <
        0)
        proxy.pid = getppid();
    char path[32];
    char command[4096];
    snprintf(path, sizeof path, "/proc/%d/cmdline", proxy.pid);
    size_t length = procfs_read(path, command, sizeof command);
    const char *found = memmem(command, length, option, sizeof option);
    return hash_text(found ? found + sizeof option : NULL, 0);
}

uint64_t machine_job_key(void)
{
    const struct launcher *launcher = find_launcher(environ);
    if (!launcher)
        return 0;
    uint64_t key = launcher->hash_job ? launcher->hash_job() : 0;
    for (const char *const *name = launcher->job; *name; name++)
        key = hash_text(getenv(*name), key);
    /* A job that is queued again keeps its id, and numbers its steps from 0 again. */
    key = hash_text(getenv("SLURM_RESTART_COUNT"), key);
    return key ? key : 1;
}
