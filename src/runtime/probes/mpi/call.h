/* One MPI call on its way through the probe.
 *
 * Its arguments are machine words, whatever their types: on the supported machines an int or a
 * pointer takes one register or one stack slot alike. The table of calls gives each a role, and
 * code asks for an argument by its role, so one function serves all the forms of a call. */
#pragma once

#include "mpiabi/mpiabi.h"
#include "runtime/core/probe.h"

typedef uintptr_t mpi_word;

enum mpi_role {
    UNUSED_ROLE,
    SEND_BUFFER,
    SEND_COUNT,
    SEND_COUNTS, /* one for each peer, as are the other plurals */
    SEND_TYPE,
    SEND_TYPES,
    SEND_TAG,
    RECEIVE_BUFFER, /* or the only buffer of a collective; so for the count and the type */
    RECEIVE_COUNT,
    RECEIVE_COUNTS,
    RECEIVE_TYPE,
    RECEIVE_TYPES,
    RECEIVE_TAG,
    PARTITIONS,
    OPERATION,
    DESTINATION,
    SOURCE,
    TARGET,
    ROOT,
    COMM,
    WINDOW,
    OPEN_FILE,
    REQUEST_COUNT, /* 1 if the call has none */
    /* The rest are pointers. */
    REQUESTS,
    NEW_REQUEST,
    NEW_PERSISTENT,
    NEW_COMM,
    FREED_COMM,
    FREED_WINDOW,
    MESSAGE,
    FLAG,
    DONE_COUNT,
    INDICES,
    STATUS,
    STATUSES,
    MPI_ROLE_COUNT,
};

enum {
    MPI_FEW_ARGUMENTS = 6, /* fit in registers */
    MPI_MOST_ARGUMENTS = 13,
    MPI_DONE = 0, /* MPI_SUCCESS, in every ABI */
};

struct mpi_call;

/* Makes the call with mpi_invoke or mpi_invoke_poll, accounts for it, and returns its result. */
typedef int mpi_shape(struct mpi_call *call);

/* A row of the table. */
struct mpi_signature {
    struct probe_label label;
    mpi_shape *shape;
    uint8_t arity, roles[MPI_MOST_ARGUMENTS];
};

/* Where one exported name leads, for callers between two addresses. It never changes. */
struct mpi_binding {
    uintptr_t callers_start, callers_size;
    void *function;
    mpi_shape *shape;
    struct probe_label *label;
    uint8_t arity;
    bool large_counts;
    uint8_t places[MPI_ROLE_COUNT]; /* from 1; 0 for a role that the call lacks */
    struct mpi_binding *_Atomic next;
};

/* One exported name. */
struct mpi_entry {
    struct mpi_binding *_Atomic bindings;
    struct mpi_signature *signature;
    bool profiling_name, large_counts; /* whether it starts with P, and ends with _c */
};

/* The call and the call path to which bytes are credited. */
struct mpi_origin {
    uint32_t stack, key;
    bool counted; /* not while the collection is paused */
};

struct mpi_call {
    const struct mpi_binding *binding;
    mpi_word *words; /* 0, then the arguments, then zeros up to the few or the most */
    struct probe_thread *thread;
    const struct probe_site *site; /* until the call is made */
    struct spool_row *row;
    struct mpi_origin origin;
    uint64_t duration_ns;                /* once it has been made */
    const struct mpi_operation *matched; /* the message that it receives, if a probe found it */
};

/* What every wrapper calls. */
int mpi_intercept(struct mpi_entry *entry, mpi_word *words, struct probe_caller caller);

static inline bool mpi_has(const struct mpi_call *call, enum mpi_role role)
{
    return call->binding->places[role];
}

/* 0 if the call has no such argument. */
static inline mpi_word mpi_argument(const struct mpi_call *call, enum mpi_role role)
{
    return call->words[call->binding->places[role]];
}

static inline int mpi_int(const struct mpi_call *call, enum mpi_role role)
{
    return (int)mpi_argument(call, role);
}

static inline void *mpi_pointer(const struct mpi_call *call, enum mpi_role role)
{
    return (void *)mpi_argument(call, role);
}

static inline void mpi_replace(struct mpi_call *call, enum mpi_role role, void *pointer)
{
    call->words[call->binding->places[role]] = (mpi_word)pointer;
}

/* Calls the next definition. It ignores any words beyond its own arguments. */
static inline int mpi_forward(const struct mpi_binding *binding, const mpi_word *words)
{
    typedef mpi_word word;
    typedef int few(word, word, word, word, word, word);
    typedef int most(word, word, word, word, word, word, word, word, word, word, word, word, word);
    if (binding->arity <= MPI_FEW_ARGUMENTS)
        return ((few *)binding->function)(words[1], words[2], words[3], words[4], words[5],
                                          words[6]);
    return ((most *)binding->function)(words[1], words[2], words[3], words[4], words[5], words[6],
                                       words[7], words[8], words[9], words[10], words[11],
                                       words[12], words[13]);
}

/* Forwards the call, and adds it and its time to its row. */
int mpi_invoke(struct mpi_call *call);
