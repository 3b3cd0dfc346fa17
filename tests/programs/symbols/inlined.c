/* Spends its time two inlined calls deep, and in a function whose name is a mangled type. */
#include "work.h"

#define INLINED static inline __attribute__((always_inline))

INLINED void inner(void){
    BURN(0.15) /* the hot line */
}

INLINED void middle(void)
{
    inner(); /* the call of inner */
}

DISTINCT static void outer(void)
{
    middle(); /* the call of middle */
}

DISTINCT void a(void)
{
    BURN(0.05)
}

int main(void)
{
    TIMED(outer);
    TIMED(a);
    return 0;
}
