/* Interposition: exporting a function under libc's name, and calling the definition after ours. */
#pragma once

#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <threads.h>
#include <unistd.h>

#define EXPORT __attribute__((visibility("default")))

#define NEXT_FUNCTIONS(X) \
    X(_exit)              \
    X(dlclose)            \
    X(execve)             \
    X(execvpe)            \
    X(fexecve)            \
    X(mlockall)           \
    X(posix_spawn)        \
    X(posix_spawnp)       \
    X(pthread_create)     \
    X(pthread_sigmask)    \
    X(sigaction)          \
    X(sigaltstack)        \
    X(signal)             \
    X(sigprocmask)        \
    X(sysv_signal)        \
    X(thrd_create)

#define NEXT_NUMBER(name) NEXT_FUNCTION_##name,
enum next_function {
    NEXT_FUNCTIONS(NEXT_NUMBER) NEXT_COUNT
};

/* Safe in a signal handler once next_find_all has run. Until then it asks the loader, for libraries
 * that start before ours. */
void *next_function(enum next_function function);
void next_find_all(void);

#define NEXT(name) ((__typeof__(&(name)))next_function(NEXT_FUNCTION_##name))
