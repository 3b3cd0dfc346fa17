/* Spends its time in library.c, on the way there, or in the vDSO, as its argument says. */
#include "work.h"

void entry(void);
void nothing(void);

int main(int count, char **words)
{
    REQUIRE(count == 2);
    if (strcmp(words[1], "entry") == 0)
        entry();
    else if (strcmp(words[1], "stub") == 0)
        while (thread_seconds() < 0.3)
            for (int i = 0; i < 1000000; i++)
                nothing();
    else
        while (thread_seconds() < 0.2)
            for (int i = 0; i < 1000000; i++)
                time(NULL);
    return 0;
}
