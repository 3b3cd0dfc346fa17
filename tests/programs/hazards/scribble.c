/* Usage: scribble SEED. Writes stray words over the used parts of the profiler's shared memory. */
#include <stdint.h>

#include "../work.h"

enum {
    SIXTEENTHS = 16,
    USED_WORDS = 128, /* at the start of each part, where a short run's data lies */
};

static uint64_t *find_spool(size_t *word_count)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    REQUIRE(maps);
    char line[512];
    while (fgets(line, sizeof line, maps) && !strstr(line, "sonde-spool"))
        continue;
    REQUIRE(!feof(maps));
    fclose(maps);
    char *rest;
    uintptr_t start = strtoull(line, &rest, 16);
    *word_count = (strtoull(rest + 1, NULL, 16) - start) / sizeof(uint64_t);
    return (uint64_t *)start;
}

int main(int count, char **words)
{
    REQUIRE(count == 2);
    srand48(strtol(words[1], NULL, 10));
    size_t word_count;
    uint64_t *spool = find_spool(&word_count);
    for (int round = 0; round < 4; round++) {
        BURN(0.02);
        for (int i = 0; i < 100; i++) {
            size_t place = lrand48() % SIXTEENTHS * (word_count / SIXTEENTHS);
            place += lrand48() % USED_WORDS;
            spool[place] = ((uint64_t)mrand48() << 32 ^ mrand48()) >> lrand48() % 64;
        }
    }
    puts("done");
    return 7;
}
