/* What the probe keeps for each thread. */
#include <pthread.h>

#include "runtime/probes/openmp/model.h"

#define LABELS(name, kind, frame, time_kind) \
    [OPENMP_##name] = {{kind, RAW_TIME_##time_kind}, {frame, RAW_TIME_##time_kind}},
struct openmp_labels openmp_labels[OPENMP_WAIT_KIND_COUNT] = {OPENMP_WAITS(LABELS)};

__thread struct openmp_thread *openmp_current;
struct openmp_thread *_Atomic openmp_threads;

void openmp_name_runtime(const void *code)
{
    for (size_t i = 0; i < OPENMP_WAIT_KIND_COUNT; i++) {
        if (!openmp_labels[i].frame.code)
            openmp_labels[i].frame.code = code;
    }
}

/* A forked child has a spool of its own, and has left its parent's regions behind. */
static void forget_in_child(void)
{
    openmp_current = NULL;
    openmp_threads = NULL;
}

static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, forget_in_child);
}

/* libgomp starts new threads for every nested region, so state is passed on as the runtime's is. */
static struct openmp_thread *find_or_create(struct probe_thread *probe)
{
    struct openmp_thread *thread = openmp_threads;
    while (thread && thread->probe != probe)
        thread = thread->next;
    if (thread || !(thread = probe_alloc(sizeof *thread)))
        return thread;
    thread->probe = probe;
    thread->region_span = probe_new_span(probe);
    thread->team_span = probe_new_span(probe);
    thread->next = openmp_threads;
    while (!atomic_compare_exchange_weak(&openmp_threads, &thread->next, thread))
        continue;
    return thread;
}

struct openmp_thread *openmp_adopt_thread(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    struct probe_thread *probe = probe_thread_even_paused();
    struct openmp_thread *thread = probe ? find_or_create(probe) : NULL;
    if (!thread)
        return NULL;
    pthread_once(&once, watch_forks);
    thread->generation++;
    thread->idle_stack = probe_label_stack(0, &openmp_labels[OPENMP_IDLE].frame);
    thread->region = NULL;
    thread->next_body = NULL;
    thread->root = (struct openmp_scope){.inner = thread->root.inner};
    thread->scope = &thread->root;
    return openmp_current = thread;
}

struct openmp_scope *openmp_push_scope(struct openmp_thread *thread)
{
    struct openmp_scope *outer = thread->scope;
    if (!outer->inner && !(outer->inner = probe_alloc(sizeof *outer->inner)))
        return NULL;
    struct openmp_scope *scope = outer->inner;
    scope->outer = outer;
    scope->task = NULL;
    scope->run = 0;
    scope->graft = outer->graft;
    scope->wait.depth = 0;
    return scope;
}

void openmp_enter_scope(struct openmp_thread *thread, struct openmp_scope *scope)
{
    volatile struct probe_graft *graft = &thread->probe->graft;
    graft->stack = 0;
    graft->boundary = scope->graft.boundary;
    graft->stack = scope->graft.stack;
    thread->scope = scope;
}
