/* What `sonde doctor` profiles: a quarter of a second of arithmetic below two calls. */
#include "base/clock.h"

static volatile uint64_t sink;

__attribute__((noinline)) static void compute(void)
{
    for (uint64_t i = 0; i < 100000; i++)
        sink += i * i;
}

__attribute__((noinline)) static void spin(uint64_t duration_ns)
{
    while (clock_read_ns(CLOCK_PROCESS_CPUTIME_ID) < duration_ns)
        compute();
}

int main(void)
{
    spin(250 * NS_PER_MS);
    return 0;
}
