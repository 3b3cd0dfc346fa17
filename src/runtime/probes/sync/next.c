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
    void *found = dlsym(RTLD_NEXT, name);
#ifdef SYNC_OLD_VERSION
#define IS_NEW(versioned) function == SYNC_FUNCTION_##versioned ||
    bool is_new = SYNC_OLD_FUNCTIONS(IS_NEW) false;
    if (!is_new && name == names[function])
        return found;
    /* A definition without a version, as a sanitizer's is, serves for both. A program that was
     * linked against one asks for no version, and the loader gives it our old function. */
    void *old = dlvsym(RTLD_NEXT, name, SYNC_OLD_VERSION);
    void *new = dlvsym(RTLD_NEXT, name, SYNC_NEW_VERSION);
    if (found == old || found == new)
        return is_new ? new : old;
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
    sync_next_functions[function] = found;
    return found;
}

/* Later, dlsym could wait for the loader's lock while the program holds one of its own. */
__attribute__((constructor)) static void find_all(void)
{
    for (enum sync_function function = 0; function < SYNC_FUNCTION_COUNT; function++) {
        if (!sync_next(function))
            dlerror();
    }
}
