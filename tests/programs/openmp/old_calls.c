/* A region as GCC before 4.9 compiled it. */
#include "work.h"

void GOMP_parallel_start(void (*body)(void *), void *data, unsigned thread_count);
void GOMP_parallel_end(void);

DISTINCT static void body(void *count)
{
    __atomic_add_fetch((int *)count, 1, __ATOMIC_SEQ_CST);
}

int main(void)
{
    int count = 0;
    for (int round = 0; round < 3; round++) {
        GOMP_parallel_start(body, &count, 2);
        body(&count);
        GOMP_parallel_end();
    }
    printf("%d\n", count);
    return 0;
}
