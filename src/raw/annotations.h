/* What the runtime offers to the libraries through which a program marks its own work: libsonde,
 * libVT and the ITT collector. They are linked into programs that outlive any one build of sonde,
 * so this table never changes: another layout gets another symbol. */
#pragma once

#include <dlfcn.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define ANNOTATIONS_SYMBOL "sonde_probe_annotations_1"

/* A name need not end in NUL, and is copied. `frame` and `return_address` are those of the function
 * that the program called. */
struct annotation {
    const char *name;
    size_t name_bytes;
    const void *frame, *return_address;
};

/* Use these in that function itself. */
#define ANNOTATION_OF(name, name_bytes)                                 \
    (&(struct annotation){name, name_bytes, __builtin_frame_address(0), \
                          __builtin_return_address(0)})
#define ANNOTATION(name) ANNOTATION_OF(name, (name) ? strlen(name) : 0)
#define ANNOTATION_FORTRAN(name, length) ANNOTATION_OF(name, annotation_trim(name, length))

/* Fortran passes a text's length after all other arguments, as 32 or 64 bits. */
typedef unsigned fortran_length;

static inline size_t annotation_trim(const char *name, fortran_length length)
{
    while (length && name[length - 1] == ' ')
        length--;
    return length;
}

/* All are about the calling thread, and keep errno. */
struct annotations {
    void (*begin)(const struct annotation *region);
    /* Ends the innermost region of that name, and any inside it; without a name, the innermost. */
    void (*end)(const struct annotation *region);
    /* One instance of a task that has ended now and need not nest. It holds no samples. */
    void (*add_interval)(const struct annotation *task, uint64_t time_ns);
    void (*mark)(const struct annotation *mark);
    void (*name_thread)(const struct annotation *name);
    /* These two are about the whole process. */
    void (*pause)(void);
    void (*resume)(void);
};

/* NULL when the program runs without sonde. */
static inline const struct annotations *annotations_find(void)
{
    static const struct annotations absent;
    static const struct annotations *_Atomic known;
    const struct annotations *found = known;
    if (__builtin_expect(!found, 0)) {
        found = dlsym(RTLD_DEFAULT, ANNOTATIONS_SYMBOL);
        if (!found)
            dlerror(); /* or the program would take our failure for its own */
        known = found = found ? found : &absent;
    }
    return found == &absent ? NULL : found;
}

/* Evaluates the arguments only under sonde. */
#define ANNOTATE(action, ...)                                       \
    do {                                                            \
        const struct annotations *annotations = annotations_find(); \
        if (annotations)                                            \
            annotations->action(__VA_ARGS__);                       \
    } while (0)
