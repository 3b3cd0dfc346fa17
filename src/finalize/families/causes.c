/* Wait states and the critical path. This family reads no records: it passes the finished trace to
 * the analysis in causes/. */
#include "finalize/causes/causes.h"

#include "base/memory.h"
#include "finalize/import.h"

/* Of the calls that wait without a message or a collective of their own. */
enum role {
    NO_ROLE,
    PROBES,
    STARTS_MPI,
    ENDS_MPI,
};

/* The path ends on the thread that ends last, of those with the best claim. */
enum claim {
    NO_CLAIM,
    IS_MAIN,
    IS_MAIN_WITH_EVENTS,
    CALLS_MPI,
};

/* Reads one thread's events. */
struct reader {
    struct causes *causes;
    const uint8_t *roles; /* for each stack */
    uint32_t process;
    VECTOR(uint64_t) regions; /* the instances of those that are open */
    uint64_t barrier_since_ns, last_event_ns;
    struct trace_call probe; /* the last one, until a receive follows */
    bool calls_mpi, ended_mpi;
};

/* The caller frees them. */
static uint8_t *find_roles(const struct store *store)
{
    uint8_t *roles = memory_alloc(store->stacks.count, sizeof *roles);
    for (uint32_t i = 1; i < store->stacks.count; i++) {
        const char *name = store->functions.items[store_frame_of_stack(store, i)->function].name;
        if (strcmp(name, "MPI_Finalize") == 0)
            roles[i] = ENDS_MPI;
        else if (strcmp(name, "MPI_Init") == 0 || strcmp(name, "MPI_Init_thread") == 0)
            roles[i] = STARTS_MPI;
        else if (strcmp(name, "MPI_Probe") == 0 || strcmp(name, "MPI_Mprobe") == 0)
            roles[i] = PROBES;
    }
    return roles;
}

static void read_call(struct reader *reader, const struct store_event *event)
{
    enum role role = reader->roles[event->stack];
    reader->calls_mpi = true;
    reader->ended_mpi |= role == ENDS_MPI;
    if (role == PROBES)
        reader->probe =
            (struct trace_call){event->thread, event->stack, event->start_ns, event->end_ns};
    /* The ranks meet as MPI starts and ends, just as a team does at a barrier. */
    if (role == STARTS_MPI || role == ENDS_MPI)
        causes_add_meeting(reader->causes,
                           &(struct causes_meeting){0, event->start_ns, event->end_ns,
                                                    CAUSES_WHOLE_JOB, event->thread, role});
}

static void read_receive(struct reader *reader, const struct store_event *event)
{
    if (reader->probe.stack && event->flags & STORE_EVENT_MATCHED)
        causes_add_probe(reader->causes, &reader->probe, event);
    reader->probe.stack = 0;
}

static void read_region(struct reader *reader, const struct store_event *event)
{
    bool enters = event->kind == STORE_EVENT_ENTER;
    struct causes_meeting meeting = {event->instance, event->end_ns, event->end_ns,
                                     reader->process, event->thread, CAUSES_FORK};
    if (event->region == STORE_EVENT_PARALLEL && enters) {
        vector_push(&reader->regions, event->instance);
        causes_add_meeting(reader->causes, &meeting);
    } else if (event->region == STORE_EVENT_PARALLEL && reader->regions.count) {
        reader->regions.count--;
    } else if (event->region == STORE_EVENT_BARRIER && enters) {
        reader->barrier_since_ns = event->end_ns;
    } else if (event->region == STORE_EVENT_BARRIER && reader->regions.count) {
        meeting.instance = *vector_last(&reader->regions);
        meeting.point = (uint32_t)(event->instance - meeting.instance) + 1;
        meeting.arrival_ns = reader->barrier_since_ns;
        causes_add_meeting(reader->causes, &meeting);
    }
}

static void read_events(void *context, const struct store_event *events, size_t count)
{
    struct reader *reader = context;
    for (const struct store_event *event = events; event < events + count; event++) {
        if (event->kind == STORE_EVENT_CALL)
            read_call(reader, event);
        else if (event->kind == STORE_EVENT_RECEIVE)
            read_receive(reader, event);
        else if (event->kind == STORE_EVENT_ENTER || event->kind == STORE_EVENT_LEAVE)
            read_region(reader, event);
        reader->last_event_ns = event->end_ns;
    }
}

struct ending {
    enum claim claim;
    uint32_t thread;
    uint64_t time_ns;
};

static struct ending read_thread(struct import *import, struct causes *causes, const uint8_t *roles,
                                 uint32_t number)
{
    const struct store *store = &import->store;
    const struct store_thread *thread = &store->threads.items[number];
    struct reader reader = {causes, roles, thread->process};
    store_writer_events(import->writer, store, number, read_events, &reader);
    vector_deinit(&reader.regions);

    struct ending ending = {NO_CLAIM, number, MAX(thread->end_ns, reader.last_event_ns)};
    if (reader.calls_mpi)
        ending.claim = CALLS_MPI;
    else if (thread->tid == store->processes.items[thread->process].pid)
        ending.claim = reader.last_event_ns ? IS_MAIN_WITH_EVENTS : IS_MAIN;
    /* Where the trace stops early, nothing tells whom the thread waited for afterwards. */
    if (reader.calls_mpi && !reader.ended_mpi)
        ending.time_ns = reader.last_event_ns;
    if (store->run.timeline_end_ns)
        ending.time_ns = MIN(ending.time_ns, store->run.timeline_end_ns);
    return ending;
}

static struct ending read_threads(struct import *import, struct causes *causes)
{
    AUTO_FREE uint8_t *roles = find_roles(&import->store);
    struct ending last = {0};
    for (uint32_t i = 0; i < import->store.threads.count; i++) {
        import_progress(import, "finding waits", i, import->store.threads.count);
        struct ending ending = read_thread(import, causes, roles, i);
        if (ending.claim != last.claim ? ending.claim > last.claim : ending.time_ns > last.time_ns)
            last = ending;
    }
    return last;
}

static void end_run(struct import *import)
{
    const struct store *store = &import->store;
    if (!import->writer || !store->threads.count ||
        (!store->traces.count && strcmp(store->run.analysis, "trace") != 0))
        return;
    struct causes *causes = causes_create(&import->paths, import->writer);
    struct trace_observer observer = causes_observer(causes);
    import_observe_trace(import, &observer);
    struct ending last = read_threads(import, causes);
    int failure = causes_finish(causes, last.thread, last.time_ns);
    causes_destroy(causes);
    if (failure)
        import_note(import,
                    "Wait states and the critical path are incomplete, since a temporary file "
                    "failed: %s. Set TMPDIR to a local folder with room, and run `sonde finalize`.",
                    strerror(failure));
}

const struct import_family import_causes_family = {
    .handlers = (const struct import_handler[]){{0}},
    .end_run = end_run,
};
