/* Names that mean something to a terminal, a spreadsheet, a browser or a parser. */
#include <pthread.h>

#include "work.h"

DISTINCT static void formula(void) __asm__("\"=cmd|' /C x'!A0;<script>alert(1)</script>\"");

static void formula(void)
{
    BURN(0.1);
}

int main(void)
{
    pthread_setname_np(pthread_self(), "@\033[2J\n\",\xff<b>");
    formula();
    return 0;
}
