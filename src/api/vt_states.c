/* Classes and states, and the calls that enter and leave them. */
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>

#include "api/vt.h"

enum {
    HANDLES_MAX = 1 << 16
};

/* By handle, for classes and states alike. Entries are only added, so readers need no lock. */
static const char *_Atomic names[HANDLES_MAX];
static pthread_mutex_t names_lock = PTHREAD_MUTEX_INITIALIZER;

static const char *name_of(int handle)
{
    return handle > 0 && handle < HANDLES_MAX ? names[handle] : NULL;
}

/* Colons separate classes: those at either end are dropped, and several in a row count as one. */
static char *qualify(const char *class, const char *name, size_t name_bytes)
{
    char *full = malloc(strlen(class) + name_bytes + 2);
    if (!full)
        return NULL;
    char *end = stpcpy(full, class);
    bool separates = true;
    for (size_t i = 0; i < name_bytes; i++) {
        if (name[i] != ':' && separates && end > full)
            *end++ = ':';
        separates = name[i] == ':';
        if (!separates)
            *end++ = name[i];
    }
    *end = 0;
    return full;
}

static int define(const char *name, size_t name_bytes, int class_handle, int *handle)
{
    const char *class = class_handle == VT_NOCLASS ? "" : name_of(class_handle);
    if (!class || !name_bytes || !handle)
        return VT_ERR_BADARG;
    char *full = qualify(class, name, name_bytes);
    if (!full)
        return VT_ERR_NOMEMORY;
    pthread_mutex_lock(&names_lock);
    int found = 1;
    while (name_of(found) && strcmp(names[found], full) != 0)
        found++;
    if (found < HANDLES_MAX && !names[found])
        names[found] = full;
    else
        free(full);
    pthread_mutex_unlock(&names_lock);
    if (found == HANDLES_MAX)
        return VT_ERR_NOMEMORY;
    *handle = found;
    return VT_OK;
}

int VT_classdef(const char *classname, int *classhandle)
{
    return VT_funcdef(classname, VT_NOCLASS, classhandle);
}

int VT_funcdef(const char *symname, int classhandle, int *statehandle)
{
    return define(symname, symname ? strlen(symname) : 0, classhandle, statehandle);
}

/* These are inlined so that the annotation has the frame of the function that the program called.
 */
__attribute__((always_inline)) static inline int begin(int state)
{
    const char *name = name_of(state);
    if (!name)
        return VT_ERR_BADSYMBOLID;
    ANNOTATE(begin, ANNOTATION(name));
    return VT_OK;
}

/* Programs pass anything to VT_end, often 0, so it ends the innermost state as VT_leave does. */
__attribute__((always_inline)) static inline int leave(void)
{
    ANNOTATE(end, ANNOTATION_OF(NULL, 0));
    return VT_OK;
}

int VT_begin(int statehandle)
{
    return begin(statehandle);
}

int VT_end(int statehandle)
{
    (void)statehandle;
    return leave();
}

int VT_enter(int statehandle, int sclhandle)
{
    (void)sclhandle;
    return begin(statehandle);
}

int VT_leave(int sclhandle)
{
    (void)sclhandle;
    return leave();
}

VT_FORTRAN(vtclassdef, const char *name, int *class, int *status, fortran_length length)
{
    *status = define(name, annotation_trim(name, length), VT_NOCLASS, class);
}

VT_FORTRAN(vtfuncdef, const char *name, const int *class, int *state, int *status,
           fortran_length length)
{
    *status = define(name, annotation_trim(name, length), *class, state);
}

VT_FORTRAN(vtbegin, const int *state, int *status)
{
    *status = begin(*state);
}

VT_FORTRAN(vtend, const int *state, int *status)
{
    (void)state;
    *status = leave();
}

VT_FORTRAN(vtenter, const int *state, const int *location, int *status)
{
    (void)location;
    *status = begin(*state);
}

VT_FORTRAN(vtleave, const int *location, int *status)
{
    (void)location;
    *status = leave();
}
