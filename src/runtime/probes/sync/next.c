#include "runtime/probes/sync/next.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>

#define OLD_PREFIX "old_"

#define FUNCTION_NAME(name, ...) #name,
static const char *const names[] = {SYNC_FUNCTIONS(FUNCTION_NAME)};

void *_Atomic sync_next_functions[SYNC_FUNCTION_COUNT];

const char *sync_function_name(enum sync_function function)
{
    const char *name = names[function];
    return __builtin_memcmp(name, OLD_PREFIX, strlen(OLD_PREFIX)) ? name
                                                                  : name + strlen(OLD_PREFIX);
}

static void *look_up(enum sync_function function)
{
    const char *name = sync_function_name(function);
#ifdef SYNC_OLD_VERSION
    if (name != names[function])
        return dlvsym(RTLD_NEXT, name, SYNC_OLD_VERSION);
#endif
    void *found = dlsym(RTLD_NEXT, name);
#ifdef SYNC_OLD_VERSION
    /* Before glibc 2.36, RTLD_NEXT gives the oldest version. */
#define IS_VERSIONED(versioned) function == SYNC_FUNCTION_##versioned ||
    if ((SYNC_OLD_FUNCTIONS(IS_VERSIONED) false) &&
        found == dlvsym(RTLD_NEXT, name, SYNC_OLD_VERSION))
        found = dlvsym(RTLD_NEXT, name, SYNC_NEW_VERSION);
#endif
    return found;
}

static int succeed(void)
{
    return 0;
}

static int find_busy(void)
{
    return EBUSY;
}

/* ThreadSanitizer leaves attempts out of its search for locks that are taken in opposite orders. */
extern void thread_sanitizer(void) __asm__("__tsan_init") __attribute__((weak));

static bool is_attempt(enum sync_function function)
{
#define IS_ATTEMPT(name, ...) function == SYNC_FUNCTION_##name ||
    return SYNC_ATTEMPTS(IS_ATTEMPT) false;
}

void *sync_find_next(enum sync_function function)
{
    /* Before glibc 2.34 dlsym allocates, and an allocator may lock. No other thread exists yet, so
     * those locks can be left out. */
    static __thread volatile bool looking;
    if (looking)
        return succeed;
    looking = true;
    int saved = errno;
    void *found = thread_sanitizer && is_attempt(function) ? find_busy : look_up(function);
    errno = saved;
    looking = false;
    return sync_next_functions[function] = found;
}

/* Later, dlsym could wait for the loader's lock while the program holds one of its own. */
__attribute__((constructor)) static void find_all(void)
{
    for (enum sync_function function = 0; function < SYNC_FUNCTION_COUNT; function++) {
        if (!sync_next(function))
            dlerror();
    }
}
