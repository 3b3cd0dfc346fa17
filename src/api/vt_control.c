/* Starts and steers the trace. A program that is linked with libVT and runs by itself becomes
 * `sonde collect trace` of itself, before any of its own code has run. */
#include <errno.h>
#include <limits.h>
#include <link.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "api/vt.h"
#include "raw/spool.h"

/* The options for `collect`, between blanks; or "off". */
#define OPTIONS_VARIABLE "SONDE_VT"

extern const ElfW(Ehdr) own_header __asm__("__ehdr_start") __attribute__((visibility("hidden")));

/* A library may be loaded in mid-run, too late to start again. A static or setuid program cannot be
 * profiled. */
static bool can_restart(void)
{
    return getauxval(AT_PHDR) == (uintptr_t)&own_header + own_header.e_phoff &&
           getauxval(AT_BASE) && !getauxval(AT_SECURE);
}

/* Returns only if that fails. */
static void run_under_sonde(int argc, char **argv, char *options)
{
    char path[PATH_MAX];
    char *program = (char *)getauxval(AT_EXECFN);
    if (!program || !strchr(program, '/'))
        program = realpath("/proc/self/exe", path);
    char **words = calloc(argc + strlen(options) + sizeof "sonde collect trace --", sizeof *words);
    if (program && words) {
        char **next = words;
        *next++ = "sonde";
        *next++ = "collect";
        *next++ = "trace";
        for (char *word; (word = strsep(&options, " "));) {
            if (*word)
                *next++ = word;
        }
        *next++ = "--";
        *next++ = program;
        for (int i = 1; i < argc; i++)
            *next++ = argv[i];
        execvp(*words, words);
        execv(SONDE_BUILT_COMMAND, words);
    }
    free((void *)words);
}

/* The C library passes main's arguments to constructors too. */
__attribute__((constructor(101))) static void start_tracing(int argc, char **argv)
{
    const char *given = getenv(OPTIONS_VARIABLE);
    if (getenv(SPOOL_VARIABLE) || (given && strcmp(given, "off") == 0) || !can_restart())
        return;
    int kept_errno = errno;
    char *options = strdup(given ? given : "");
    if (options)
        run_under_sonde(argc, argv, options);
    fprintf(stderr,
            "sonde: this program is linked with libVT, but runs without a trace: cannot run sonde: "
            "%s. Put it on the PATH, or set " OPTIONS_VARIABLE "=off.\n",
            strerror(errno));
    free(options);
    errno = kept_errno;
}

int VT_initialize(int *argc, char ***argv) /* NOLINT(readability-non-const-parameter) */
{
    (void)argc;
    (void)argv;
    return VT_OK;
}

int VT_finalize(void)
{
    return VT_OK;
}

void VT_traceon(void)
{
    ANNOTATE(resume);
}

void VT_traceoff(void)
{
    ANNOTATE(pause);
}

VT_FORTRAN(vtinit, int *status)
{
    *status = VT_initialize(NULL, NULL);
}

VT_FORTRAN(vtfini, int *status)
{
    *status = VT_finalize();
}

VT_FORTRAN(vttraceon, void)
{
    VT_traceon();
}

VT_FORTRAN(vttraceoff, void)
{
    VT_traceoff();
}
