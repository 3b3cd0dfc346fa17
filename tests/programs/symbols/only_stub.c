/* Built without PIE, strcmp's address is that of its stub, and no other code of ours runs long. */
#include <search.h>

#include "work.h"

int main(void)
{
    static char letters[1 << 22];
    size_t count = sizeof letters;
    while (thread_seconds() < 0.5)
        REQUIRE(!lfind("x", letters, &count, 1, (int (*)(const void *, const void *))strcmp));
    return 0;
}
