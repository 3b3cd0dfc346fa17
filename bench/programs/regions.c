/* Prints the nanoseconds that one empty construct takes: regions region|barrier|task|critical N */
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    ROUNDS = 100000
};

static void nothing(void)
{
    __asm__ volatile("");
}

static void in_one_region(const char *construct)
{
    int barriers = strcmp(construct, "barrier") == 0;
    int tasks = strcmp(construct, "task") == 0;
#pragma omp parallel
    for (int i = 0; i < ROUNDS; i++) {
        if (barriers) {
#pragma omp barrier
        } else if (omp_get_thread_num()) {
            break;
        } else if (tasks) {
#pragma omp task
            nothing();
        } else {
#pragma omp critical
            nothing();
        }
    }
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    omp_set_num_threads((int)strtol(argv[2], NULL, 10));
#pragma omp parallel
    nothing();
    double start = omp_get_wtime();
    if (strcmp(argv[1], "region") == 0) {
        for (int i = 0; i < ROUNDS; i++) {
#pragma omp parallel
            nothing();
        }
    } else {
        in_one_region(argv[1]);
    }
    printf("%.1f\n", (omp_get_wtime() - start) * 1e9 / ROUNDS);
    return 0;
}
