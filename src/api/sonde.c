/* libsonde: each call in its C form and, with an underscore, in its Fortran form. */
#pragma GCC visibility push(default)
#include <sonde.h>
#pragma GCC visibility pop

#include "raw/annotations.h"

#define FORTRAN __attribute__((visibility("default")))

#define NAMING_CALL(call, action)                                  \
    void call(const char *name)                                    \
    {                                                              \
        ANNOTATE(action, ANNOTATION(name));                        \
    }                                                              \
    FORTRAN void call##_(const char *name, fortran_length length); \
    void call##_(const char *name, fortran_length length)          \
    {                                                              \
        ANNOTATE(action, ANNOTATION_FORTRAN(name, length));        \
    }

#define PLAIN_CALL(call, action) \
    void call(void)              \
    {                            \
        ANNOTATE(action);        \
    }                            \
    FORTRAN void call##_(void) __attribute__((alias(#call)));

NAMING_CALL(sonde_region_begin, begin)
NAMING_CALL(sonde_region_end, end)
NAMING_CALL(sonde_mark, mark)
NAMING_CALL(sonde_thread_name, name_thread)
PLAIN_CALL(sonde_pause, pause)
PLAIN_CALL(sonde_resume, resume)
