/* Sleeps for 0.6 s in one parallel region. */
#include <unistd.h>

int main(void)
{
#pragma omp parallel num_threads(2)
    usleep(600000);
    return 0;
}
