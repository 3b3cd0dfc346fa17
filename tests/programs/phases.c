/* phases MILLISECONDS: computes in early() until that much wall time has passed since its start,
 * then sleeps three times as long, and computes in late() for a tenth of a second. A collection
 * that starts or stops during the sleep holds all of one function and none of the other. */
#include "work.h"

DISTINCT static void early(double seconds)
{
    BURN(seconds);
}

DISTINCT static void late(double seconds)
{
    BURN(seconds);
}

int main(int argc, char **argv)
{
    REQUIRE(argc > 1);
    double phase = strtod(argv[1], NULL) / 1000;
    double start = clock_seconds(CLOCK_MONOTONIC);
    while (clock_seconds(CLOCK_MONOTONIC) < start + phase)
        TIMED(early, 0.02);
    usleep((useconds_t)(phase * 3e6));
    TIMED(late, 0.1);
    puts("done");
    return 0;
}
