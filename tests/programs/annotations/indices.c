/* What the calls of VT.h return. It prints its arguments, and ends with status 7. */
#include <VT.h>
#include <pthread.h>

#include "work.h"

static void *take_five(void *unused)
{
    int index;
    REQUIRE(VT_registerthread(0) == VT_ERR_BADINDEX);
    REQUIRE(VT_registerthread(5) == VT_OK && VT_registerthread(6) == VT_ERR_BADARG);
    REQUIRE(VT_getthrank(&index) == VT_OK && index == 5);
    int class, state, same;
    REQUIRE(VT_classdef(":Solver::Krylov:", &class) == VT_OK);
    REQUIRE(VT_funcdef("dot", class, &state) == VT_OK);
    REQUIRE(VT_funcdef("Solver:Krylov:dot", VT_NOCLASS, &same) == VT_OK && same == state);
    REQUIRE(VT_enter(state, VT_NOSCL) == VT_OK && VT_leave(VT_NOSCL) == VT_OK);
    REQUIRE(VT_begin(state + 99) == VT_ERR_BADSYMBOLID);
    return unused;
}

int main(int argc, char **argv)
{
    int index, mine, same, other;
    REQUIRE(VT_initialize(&argc, &argv) == VT_OK && VT_getthrank(&index) == VT_OK && index == 0);
    REQUIRE(VT_getthreadid(VT_ME, 1, &mine) == VT_OK && VT_getthreadid(0, 1, &same) == VT_OK);
    REQUIRE(VT_getthreadid(1, 1, &other) == VT_OK && mine == same && mine != other);
    for (int i = 0; i < 2; i++) {
        pthread_t thread;
        REQUIRE(!pthread_create(&thread, NULL, take_five, NULL) && !pthread_join(thread, NULL));
    }
    for (int i = 1; i < argc; i++)
        puts(argv[i]);
    return VT_finalize() == VT_OK ? 7 : 1;
}
