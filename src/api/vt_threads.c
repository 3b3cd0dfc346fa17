/* The indices and names of threads. */
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "api/vt.h"

enum {
    THREADS_MAX = 4096
};

static atomic_bool taken[THREADS_MAX] = {true}; /* the first is the main thread's */
static pthread_key_t own_entry;                 /* in `taken` */
static pthread_once_t own_entry_once = PTHREAD_ONCE_INIT;

static void release(void *entry)
{
    *(atomic_bool *)entry = entry == taken;
}

static void create_key(void)
{
    pthread_key_create(&own_entry, release);
}

/* -1 if the thread has none yet. */
static int own_index(void)
{
    pthread_once(&own_entry_once, create_key);
    const atomic_bool *entry = pthread_getspecific(own_entry);
    if (entry)
        return (int)(entry - taken);
    return syscall(SYS_gettid) == getpid() ? 0 : -1;
}

static int take_index(int wanted)
{
    int index = own_index();
    if (index >= 0)
        return wanted < 0 || wanted == index ? VT_OK : VT_ERR_BADARG;
    for (index = wanted < 0 ? 1 : wanted; index < THREADS_MAX; index++) {
        if (!atomic_exchange(&taken[index], true))
            return pthread_setspecific(own_entry, &taken[index]) ? VT_ERR_NOMEMORY : VT_OK;
        if (wanted >= 0)
            break;
    }
    return VT_ERR_BADINDEX;
}

static int register_named(const char *name, size_t name_bytes, int index)
{
    int status = take_index(index);
    if (status == VT_OK)
        ANNOTATE(name_thread, ANNOTATION_OF(name, name_bytes));
    return status;
}

int VT_registernamed(const char *threadname, int thindex)
{
    return register_named(threadname, threadname ? strlen(threadname) : 0, thindex);
}

/* Reports know threads by name, so a newly given index becomes one. */
int VT_registerthread(int thindex)
{
    bool is_new = own_index() < 0;
    int status = take_index(thindex);
    char name[sizeof "Thread -2147483648"];
    snprintf(name, sizeof name, "Thread %d", own_index());
    return status == VT_OK && is_new ? VT_registernamed(name, thindex) : status;
}

int VT_getthrank(int *thindex)
{
    int status = thindex ? take_index(-1) : VT_ERR_BADARG;
    if (status == VT_OK)
        *thindex = own_index();
    return status;
}

/* From the launcher, so that this library depends on no MPI. */
static int own_rank(void)
{
    static const char *const variables[] = {"OMPI_COMM_WORLD_RANK", "PMI_RANK", "PALS_RANKID",
                                            "SLURM_PROCID"};
    for (size_t i = 0; i < sizeof variables / sizeof *variables; i++) {
        const char *value = getenv(variables[i]);
        if (value)
            return (int)strtol(value, NULL, 10);
    }
    return 0;
}

int VT_getthreadid(int rank, int thindex, int *threadid)
{
    rank = rank == VT_ME ? own_rank() : rank;
    if (rank < 0 || rank > INT_MAX / THREADS_MAX || !threadid)
        return VT_ERR_BADARG;
    if (thindex < 0 || thindex >= THREADS_MAX)
        return VT_ERR_BADINDEX;
    *threadid = rank * THREADS_MAX + thindex;
    return VT_OK;
}

VT_FORTRAN(vtregisterthread, const int *index, int *status)
{
    *status = VT_registerthread(*index);
}

VT_FORTRAN(vtregisternamed, const char *name, const int *index, int *status, fortran_length length)
{
    *status = register_named(name, annotation_trim(name, length), *index);
}

VT_FORTRAN(vtgetthrank, int *index, int *status)
{
    *status = VT_getthrank(index);
}

VT_FORTRAN(vtgetthreadid, const int *rank, const int *index, int *id, int *status)
{
    *status = VT_getthreadid(*rank, *index, id);
}
