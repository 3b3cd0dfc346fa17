/* Critical sections, and the locks of the OpenMP API. */
#include "runtime/core/probe_waits.h"
#include "runtime/probes/openmp/model.h"
#include "runtime/probes/openmp/runtimes.h"

enum {
    HOLDER_BITS = 8,
    /* A section cannot be tried first. One that was entered faster than this was free. */
    CONTENDED_NS = 500,
};

/* Where each section was last entered. It is read and written inside the section. */
static struct holder {
    _Alignas(64) const void *lock;
    uint32_t stack;
} holders[1 << HOLDER_BITS];

void openmp_section_begin(struct openmp_thread *thread, enum openmp_wait_kind kind,
                          const void *lock, struct probe_caller caller)
{
    struct openmp_section *section = &thread->section;
    struct probe_thread *probe = probe_thread();
    section->lock = probe ? lock : NULL;
    if (!probe)
        return;
    struct probe_site *site = probe_site(probe, &openmp_labels[kind].frame, caller);
    if (!site->row)
        probe_site_row(probe, site, RAW_SUMS_WAITS, probe_label_stack(0, &openmp_labels[kind].kind),
                       probe_object_name(lock, site), 0);
    section->stack = site->stack;
    section->call = (struct probe_call){probe, site->row, probe_now_ns(probe), probe->post->stand,
                                        probe->post_frame};
    probe_stand(
        probe, (struct spool_stand){section->call.start_ns, site->inside, site->row->number}, NULL);
}

void openmp_section_end(struct openmp_thread *thread)
{
    const struct openmp_section *section = &thread->section;
    const struct probe_call *call = &section->call;
    if (!section->lock)
        return;
    uint64_t time_ns = openmp_since_ns(call->start_ns, probe_now_ns(call->thread));
    probe_stand(call->thread, call->outer, call->outer_frame);
    struct holder *holder = &holders[probe_object_hash(section->lock, HOLDER_BITS)];
    uint32_t cause = holder->lock == section->lock ? holder->stack : 0;
    if (cause != section->stack) /* so that threads mostly share the line */
        *holder = (struct holder){section->lock, section->stack};
    if (time_ns < CONTENDED_NS || !cause)
        return;
    struct spool_row *row = probe_row(call->thread, RAW_SUMS_WAITS, section->stack,
                                      call->row->keys[0], call->row->keys[1], cause);
    row->values[RAW_SUM_TIME_NS] += time_ns;
    row->values[RAW_SUM_COUNT]++;
    openmp_charge(thread->scope, OPENMP_LOCK_NS, time_ns);
}

/* The wrappers serve every runtime: through OMPT, libomp tells a failed test as the start of a wait
 * that never ends. Testing first leaves a free lock untimed. */
static inline __attribute__((always_inline)) void set_lock(void *lock, enum openmp_function set,
                                                           enum openmp_function test,
                                                           struct probe_caller caller)
{
    void *const *functions = openmp_runtime_for(set, caller.return_address)->functions;
    struct openmp_thread *thread = probe_thread() ? openmp_thread() : NULL;
    if (!thread) {
        ((void (*)(void *))functions[set])(lock);
        return;
    }
    if (((int (*)(void *))functions[test])(lock))
        return;
    struct openmp_labels *labels = &openmp_labels[OPENMP_LOCK];
    struct probe_wait wait;
    probe_wait_begin(&wait, thread->probe, probe_site(thread->probe, &labels->frame, caller),
                     &labels->kind, lock);
    ((void (*)(void *))functions[set])(lock);
    openmp_charge(thread->scope, OPENMP_LOCK_NS,
                  openmp_since_ns(wait.call.start_ns, probe_now_ns(thread->probe)));
    probe_wait_end_held(&wait);
}

static inline __attribute__((always_inline)) void unset_lock(void *lock, enum openmp_function unset,
                                                             struct probe_caller caller)
{
    struct probe_thread *probe = probe_is_awaited(lock) ? probe_thread() : NULL;
    if (probe)
        probe_release(probe, probe_site(probe, &openmp_labels[OPENMP_LOCK].frame, caller), lock);
    ((void (*)(void *))openmp_runtime_for(unset, caller.return_address)->functions[unset])(lock);
}

/* versions.map says why there are two of each. */
#define VERSIONED_WRAPPERS(set, test, unset, family, version)                                \
    PROBE_EXPORT void family##set(void *lock);                                               \
    PROBE_EXPORT void family##unset(void *lock);                                             \
    __asm__(".symver " #family #set ", " #set version);                                      \
    __asm__(".symver " #family #unset ", " #unset version);                                  \
    void family##set(void *lock)                                                             \
    {                                                                                        \
        set_lock(lock, OPENMP_CALL_##family##set, OPENMP_CALL_##family##test, PROBE_CALLER); \
    }                                                                                        \
    void family##unset(void *lock)                                                           \
    {                                                                                        \
        unset_lock(lock, OPENMP_CALL_##family##unset, PROBE_CALLER);                         \
    }
#define LOCK_WRAPPERS(set, test, unset)                     \
    VERSIONED_WRAPPERS(set, test, unset, gnu_, "@@OMP_3.0") \
    VERSIONED_WRAPPERS(set, test, unset, llvm_, "@VERSION")
OPENMP_LOCK_CALLS(LOCK_WRAPPERS)
