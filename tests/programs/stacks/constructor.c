/* Works before main and after it. */
#include "work.h"

__attribute__((constructor)) DISTINCT static void before(void)
{
    BURN(0.2);
}

__attribute__((destructor)) DISTINCT static void after(void)
{
    BURN(0.2);
}

int main(void)
{
    return 0;
}
