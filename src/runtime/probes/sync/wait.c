#include "runtime/probes/sync/wait.h"

/* glibc runs such a handler both at cancellation and at a longjmp past it, and needs no unwinder
 * from libgcc for it. It exports these two, but declares only their buffer. */
void cleanup_push(struct _pthread_cleanup_buffer *buffer, void (*handler)(void *),
                  void *argument) __asm__("_pthread_cleanup_push");
void cleanup_pop(struct _pthread_cleanup_buffer *buffer,
                 int execute) __asm__("_pthread_cleanup_pop");

enum cause {
    CAUSE_HOLDERS,
    CAUSE_SIGNALLER,
    CAUSE_THREAD,
    CAUSE_NOBODY,
};

#define KIND(kind, name, cause, time_kind) \
    [SYNC_##kind] = {{name}, CAUSE_##cause, RAW_TIME_##time_kind},
static struct {
    struct probe_label label;
    enum cause cause;
    enum raw_time_kind time_kind;
} kinds[] = {SYNC_KINDS(KIND)};

struct probe_label *sync_label(enum sync_function function, enum sync_kind kind)
{
    static struct probe_label labels[SYNC_FUNCTION_COUNT];
    struct probe_label *label = &labels[function];
    if (!__atomic_load_n(&label->text, __ATOMIC_ACQUIRE)) {
        label->time_kind = kinds[kind].time_kind;
        label->code = sync_next(function);
        __atomic_store_n(&label->text, sync_function_name(function), __ATOMIC_RELEASE);
    }
    return label;
}

static void abandon(void *context)
{
    static struct probe_label interrupted = {"[Interrupted]"};
    struct sync_wait *wait = context;
    bool has_cause = kinds[wait->kind].cause != CAUSE_NOBODY;
    probe_wait_end(&wait->shared, has_cause ? probe_label_stack(0, &interrupted) : 0);
}

void sync_wait_begin(struct sync_wait *wait, struct probe_label *label, enum sync_kind kind,
                     uintptr_t object, struct probe_caller caller)
{
    struct probe_thread *thread = probe_thread();
    wait->measured = false;
    if (!thread || probe_is_inside(thread) || thread->serves_mpi)
        return;
    uint64_t start_ns = probe_now_ns(thread); /* the wait is on while a new call path is walked */
    struct probe_site *site = probe_site(thread, label, caller);
    if (site->is_hidden)
        return;
    wait->measured = true;
    wait->kind = kind;
    wait->object = object;
    bool is_address = kinds[kind].cause != CAUSE_THREAD;
    probe_wait_begin(&wait->shared, thread, site, &kinds[kind].label,
                     is_address ? (const void *)object : NULL);
    wait->shared.call.start_ns = start_ns;
    cleanup_push(&wait->cleanup, abandon, wait);
}

void sync_wait_end(struct sync_wait *wait, bool timed_out)
{
    static struct probe_label timeout = {"[Timeout]"};
    if (!wait->measured)
        return;
    cleanup_pop(&wait->cleanup, false);
    enum cause cause = kinds[wait->kind].cause;
    if (timed_out)
        probe_wait_end(&wait->shared, probe_label_stack(0, &timeout));
    else if (cause == CAUSE_HOLDERS)
        probe_wait_end_held(&wait->shared);
    else if (cause == CAUSE_SIGNALLER)
        probe_wait_end_signalled(&wait->shared);
    else
        probe_wait_end(&wait->shared,
                       cause == CAUSE_THREAD ? probe_thread_routine(wait->object) : 0);
}

/* A site needs a label, although no thread stands in these. */
static struct probe_label passing = {"[Synchronization]"};

void sync_release(const volatile void *object, struct probe_caller caller)
{
    struct probe_thread *thread = probe_thread_even_paused();
    if (thread)
        probe_release(thread, probe_site(thread, &passing, caller), object);
}

void sync_create(const volatile void *object, struct probe_caller caller)
{
    struct probe_thread *thread = probe_thread_even_paused();
    bool is_programs = thread && !probe_is_inside(thread);
    probe_name_object(object, is_programs ? probe_site(thread, &passing, caller) : NULL);
}
