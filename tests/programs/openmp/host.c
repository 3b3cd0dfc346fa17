/* Loads each library privately, as Python does its extensions, and runs them all twice. */
#include <dlfcn.h>

#include "work.h"

int main(int argc, char **argv)
{
    for (int round = 0; round < 2; round++) {
        for (int i = 1; i < argc; i++) {
            void *library = dlopen(argv[i], RTLD_NOW | RTLD_LOCAL);
            REQUIRE(library);
            printf("%d\n", ((int (*)(void))dlsym(library, "run"))());
        }
    }
    return 0;
}
