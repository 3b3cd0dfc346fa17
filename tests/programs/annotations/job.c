/* The same job through sonde.h, VT.h (-DUSE_VT) or the ITT API (-DUSE_ITT). Thread t of rank r is
 * named "worker r.t of a long name" and runs 1 + 10r + t steps of 3 sweeps. Then the main threads
 * meet in a barrier, and compute in a pause. */
#include <mpi.h>
#include <pthread.h>

#include "work.h"

#if defined(USE_VT)
#include <VT.h>
static void begin(const char *name)
{
    int state;
    REQUIRE(VT_funcdef(name, VT_NOCLASS, &state) == VT_OK && VT_begin(state) == VT_OK);
}
#define end(name) VT_end(0)
#define name_thread(name) REQUIRE(VT_registernamed(name, -1) == VT_OK)
#define stop VT_traceoff
#define go_on VT_traceon
#elif defined(USE_ITT)
#include <ittnotify.h>
static void begin(const char *name)
{
    const __itt_domain *domain = __itt_domain_create("job");
    __itt_task_begin(domain, __itt_null, __itt_null, __itt_string_handle_create(name));
}
#define end(name) __itt_task_end(__itt_domain_create("job"))
#define name_thread __itt_thread_set_name
#define stop __itt_pause
#define go_on __itt_resume
#else
#include <sonde.h>
#define begin sonde_region_begin
#define end sonde_region_end
#define name_thread sonde_thread_name
#define stop sonde_pause
#define go_on sonde_resume
#endif

static int rank;

static void *work(void *argument)
{
    int thread = *(int *)argument;
    char name[64];
    snprintf(name, sizeof name, "worker %d.%d of a long name", rank, thread);
    name_thread(name);
    for (int step = 0; step < 1 + 10 * rank + thread; step++) {
        begin("step");
        for (int sweep = 0; sweep < 3; sweep++) {
            begin("sweep");
            end("sweep");
        }
        end("step");
    }
    return NULL;
}

DISTINCT static void unseen(void)
{
    BURN(0.06);
}

DISTINCT static void seen(void)
{
    BURN(0.06);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    pthread_t threads[2];
    int numbers[] = {0, 1};
    for (int i = 0; i < 2; i++)
        REQUIRE(pthread_create(&threads[i], NULL, work, &numbers[i]) == 0);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    name_thread("chief");
    for (int i = 0; i < 3; i++) {
        if (i)
            begin("meet");
        MPI_Barrier(MPI_COMM_WORLD);
        if (i)
            end("meet");
    }
    stop();
    begin("paused");
    unseen();
    end("paused");
    go_on();
    seen();
    MPI_Finalize();
    return 0;
}
