/* Built with -fno-toplevel-reorder, so that the static function lies between exported ones. */
#include "work.h"

DISTINCT void nothing(void)
{
}

DISTINCT static void hidden(void){BURN(0.15)}

DISTINCT void entry(void)
{
    TIMED(hidden);
}
