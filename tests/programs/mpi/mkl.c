/* Each rank multiplies matrices with threaded MKL, and then tells the CPU time of each of its
 * threads, as the kernel has it: "thread RANK TID SECONDS". */
#include <cblas.h>
#include <dirent.h>
#include <mpi.h>

#include "work.h"

enum {
    ORDER = 1200
};

static void tell_threads(int rank)
{
    DIR *tasks = opendir("/proc/self/task");
    REQUIRE(tasks);
    for (struct dirent *task; (task = readdir(tasks));) {
        char path[300];
        snprintf(path, sizeof path, "/proc/self/task/%s/schedstat", task->d_name);
        FILE *file = fopen(path, "r");
        char line[100];
        if (file && fgets(line, sizeof line, file) && task->d_name[0] != '.')
            printf("thread %d %s %.6f\n", rank, task->d_name, strtod(line, NULL) / 1e9);
        if (file)
            fclose(file);
    }
    closedir(tasks);
}

DISTINCT static void multiply(void)
{
    static double factor[ORDER * ORDER];
    static double product[ORDER * ORDER];
    for (double end = thread_seconds() + 0.6; thread_seconds() < end;)
        cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, ORDER, ORDER, ORDER, 1, factor,
                    ORDER, factor, ORDER, 0, product, ORDER);
}

int main(void)
{
    int provided;
    int rank;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    multiply();
    MPI_Finalize();
    tell_threads(rank); /* last, since finalizing may spin */
    return 0;
}
