/* spin SECONDS [STATUS]: computes in one function. */
#include "work.h"

DISTINCT static void spin(double seconds)
{
    BURN(seconds);
}

int main(int argc, char **argv)
{
    REQUIRE(argc > 1);
    TIMED(spin, strtod(argv[1], NULL));
    puts("done");
    tell_process_clock();
    return argc > 2 ? (int)strtol(argv[2], NULL, 10) : 0;
}
