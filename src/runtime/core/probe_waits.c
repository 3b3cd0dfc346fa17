#include "runtime/core/probe_waits.h"

#include "runtime/core/probe_state.h"
#include "runtime/core/process.h"
#include "runtime/core/thread.h"

enum {
    LEDGER_BITS = 10,
    LEDGER_WAYS = 4,
    WAITER_BITS = 16,
    WAITER_MASK = (1 << WAITER_BITS) - 1,
    ORDER_BITS = 4,
    ORDER_MASK = (1 << ORDER_BITS) - 1,
    NAME_BITS = 16,
};

/* Who has held one object while others waited for it. The times only grow, so each waiter finds its
 * own share as a difference, and a release costs the same however many wait. */
struct probe_ledger {
    _Alignas(64) uint64_t changed_ns; /* the last release, or the first waiter's arrival */
    uint64_t release_count;
    uint64_t order; /* the entries of the latest releases, the last in the low bits */
    uint32_t causes[PROBE_CAUSES];
    uint64_t held_ns[PROBE_CAUSES];
    uint64_t stale_ns[PROBE_CAUSES]; /* the part of that which no present waiter has seen */
};

struct tables {
    /* For each ledger: its object's address, then how many wait for it. Free if none does. */
    _Atomic uint64_t claims[1 << LEDGER_BITS][LEDGER_WAYS];
    struct probe_ledger ledgers[1 << LEDGER_BITS][LEDGER_WAYS];
    /* More bits of an object's hash, then its name. A newer object takes an older one's place. */
    _Atomic uint64_t names[1 << NAME_BITS];
};

_Atomic uint32_t probe_awaited[1 << PROBE_AWAITED_BITS];
static struct tables *_Atomic shared_tables;

static struct tables *get_tables(void)
{
    struct tables *tables = shared_tables;
    if (tables)
        return tables;
    struct tables *fresh = probe_alloc(sizeof *fresh);
    return atomic_compare_exchange_strong(&shared_tables, &tables, fresh) ? fresh : tables;
}

void probe_forget_waits(void)
{
    if (shared_tables)
        memset((void *)probe_awaited, 0, sizeof probe_awaited);
    shared_tables = NULL;
}

static uint64_t name_tag(const volatile void *object)
{
    return (uint64_t)probe_object_hash(object, NAME_BITS + 32) << 32;
}

static uint32_t set_name(struct tables *tables, const volatile void *object, uint32_t name)
{
    atomic_store_explicit(&tables->names[probe_object_hash(object, NAME_BITS)],
                          name_tag(object) | name, memory_order_relaxed);
    return name;
}

static uint32_t known_name(const struct tables *tables, const volatile void *object)
{
    uint64_t entry = tables->names[probe_object_hash(object, NAME_BITS)] ^ name_tag(object);
    return entry >> 32 ? 0 : (uint32_t)entry;
}

static uint32_t make_name(const volatile void *object, uint32_t stack, struct probe_label *relation)
{
    KEEP_ERRNO;
    if (unwind_frame_module(unwind_local_frame((uintptr_t)object)))
        return probe_address_stack(0, (const void *)object);
    return probe_label_stack(stack, relation);
}

/* Most objects are never waited for, so this only notes the site. The top bit tells it from a name,
 * which is too small a number to have it. */
#define CREATOR_MARK (1U << 31)

void probe_name_object(const volatile void *object, const struct probe_site *site)
{
    struct tables *tables = site ? get_tables() : shared_tables;
    if (tables && (site || known_name(tables, object)))
        set_name(tables, object, site && site->stack ? site->stack | CREATOR_MARK : 0);
}

static uint32_t find_name(struct tables *tables, const volatile void *object,
                          const struct probe_site *site)
{
    static struct probe_label created = {"created"};
    static struct probe_label awaited = {"first awaited"};
    uint32_t name = known_name(tables, object);
    if (name && !(name & CREATOR_MARK))
        return name;
    name = name ? make_name(object, name & ~CREATOR_MARK, &created)
                : make_name(object, site->stack, &awaited);
    return set_name(tables, object, name);
}

uint32_t probe_object_name(const volatile void *object, const struct probe_site *site)
{
    struct tables *tables = get_tables();
    return tables ? find_name(tables, object, site) : 0;
}

static bool is_claim_of(uint64_t claim, const volatile void *object)
{
    return claim & WAITER_MASK && (claim & ~(uint64_t)WAITER_MASK) == (uintptr_t)object
                                                                          << WAITER_BITS;
}

static struct probe_ledger *join_ledger(struct tables *tables, const volatile void *object,
                                        uint64_t now_ns)
{
    size_t set = probe_object_hash(object, LEDGER_BITS);
    _Atomic uint64_t *claims = tables->claims[set];
    for (size_t way = 0; way < LEDGER_WAYS; way++) {
        for (uint64_t seen = claims[way]; is_claim_of(seen, object);) {
            if (atomic_compare_exchange_weak(&claims[way], &seen, seen + 1))
                return &tables->ledgers[set][way];
        }
    }
    for (size_t way = 0; way < LEDGER_WAYS; way++) {
        uint64_t seen = claims[way];
        if (seen & WAITER_MASK || !atomic_compare_exchange_strong(
                                      &claims[way], &seen, (uintptr_t)object << WAITER_BITS | 1))
            continue;
        struct probe_ledger *ledger = &tables->ledgers[set][way];
        ledger->changed_ns = now_ns;
        memcpy(ledger->stale_ns, ledger->held_ns, sizeof ledger->stale_ns);
        return ledger;
    }
    return NULL;
}

/* A new cause takes the place of the one that matters least. */
static size_t entry_of(struct probe_ledger *ledger, uint32_t cause)
{
    size_t least = 0;
    for (size_t i = 0; i < PROBE_CAUSES; i++) {
        if (ledger->causes[i] == cause)
            return i;
        if (ledger->held_ns[i] - ledger->stale_ns[i] <
            ledger->held_ns[least] - ledger->stale_ns[least])
            least = i;
    }
    ledger->causes[least] = cause;
    return least;
}

void probe_release(struct probe_thread *thread, const struct probe_site *site,
                   const volatile void *object)
{
    struct tables *tables = shared_tables;
    size_t set = probe_object_hash(object, LEDGER_BITS);
    /* Two threads that begin to wait at once may each have claimed a ledger. */
    for (size_t way = 0; tables && way < LEDGER_WAYS; way++) {
        if (!is_claim_of(tables->claims[set][way], object))
            continue;
        struct probe_ledger *ledger = &tables->ledgers[set][way];
        size_t entry = entry_of(ledger, site->stack);
        uint64_t before_ns = ledger->changed_ns;
        uint64_t now_ns = probe_now_ns(thread);
        ledger->held_ns[entry] += now_ns > before_ns ? now_ns - before_ns : 0;
        ledger->changed_ns = now_ns;
        ledger->order = ledger->order << ORDER_BITS | entry;
        ledger->release_count++;
    }
}

void probe_wait_begin(struct probe_wait *wait, struct probe_thread *thread, struct probe_site *site,
                      struct probe_label *kind, const volatile void *object)
{
    struct tables *tables = object ? get_tables() : NULL;
    struct probe_ledger *ledger = tables ? join_ledger(tables, object, probe_now_ns(thread)) : NULL;
    if (ledger) {
        wait->release_count = ledger->release_count;
        wait->changed_ns = ledger->changed_ns;
        memcpy(wait->held_ns, ledger->held_ns, sizeof wait->held_ns);
        probe_awaited[probe_object_hash(object, PROBE_AWAITED_BITS)]++;
    }
    wait->object = object;
    wait->ledger = ledger;
    wait->image = process.image;
    wait->stack = site->stack;
    wait->kind = probe_label_stack(0, kind);
    wait->name = tables ? find_name(tables, object, site) : 0;
    probe_enter(&wait->call, thread, site,
                probe_site_row(thread, site, RAW_SUMS_WAITS, wait->kind, wait->name, 0));
}

/* Returns how long the wait took. */
static uint64_t leave(const struct probe_wait *wait)
{
    const struct probe_call *call = &wait->call;
    uint64_t end_ns = probe_now_ns(call->thread);
    probe_stand(call->thread, call->outer, call->outer_frame);
    atomic_thread_fence(memory_order_release);
    if (wait->ledger && wait->image == process.image) {
        struct tables *tables = shared_tables;
        size_t set = probe_object_hash(wait->object, LEDGER_BITS);
        tables->claims[set][wait->ledger - tables->ledgers[set]]--;
        probe_awaited[probe_object_hash(wait->object, PROBE_AWAITED_BITS)]--;
    }
    return end_ns > call->start_ns ? end_ns - call->start_ns : 0;
}

static void charge(const struct probe_wait *wait, uint32_t cause, uint64_t time_ns, bool counted)
{
    if (wait->image != process.image) /* a signal handler forked during the wait */
        return;
    struct spool_row *row = cause ? probe_row(wait->call.thread, RAW_SUMS_WAITS, wait->stack,
                                              wait->kind, wait->name, cause)
                                  : wait->call.row;
    row->values[RAW_SUM_TIME_NS] += time_ns;
    row->values[RAW_SUM_COUNT] += counted;
}

void probe_wait_end(struct probe_wait *wait, uint32_t cause)
{
    charge(wait, cause, leave(wait), true);
}

static uint64_t releases_since(const struct probe_wait *wait)
{
    return wait->ledger ? wait->ledger->release_count - wait->release_count : 0;
}

/* The entry of the release that came `age` before the last. */
static size_t entry_at(const struct probe_ledger *ledger, uint64_t age)
{
    return (ledger->order >> age * ORDER_BITS & ORDER_MASK) % PROBE_CAUSES;
}

void probe_wait_end_signalled(struct probe_wait *wait)
{
    const struct probe_ledger *ledger = wait->ledger;
    probe_wait_end(wait, ledger && releases_since(wait) ? ledger->causes[entry_at(ledger, 0)] : 0);
}

static size_t largest(const uint64_t shares_ns[PROBE_CAUSES])
{
    size_t found = 0;
    for (size_t i = 1; i < PROBE_CAUSES; i++)
        found = shares_ns[i] > shares_ns[found] ? i : found;
    return found;
}

void probe_wait_end_held(struct probe_wait *wait)
{
    const struct probe_ledger *ledger = wait->ledger;
    uint64_t releases = releases_since(wait);
    if (!ledger || releases < 2) {
        probe_wait_end_signalled(wait);
        return;
    }
    uint64_t shares_ns[PROBE_CAUSES];
    uint32_t causes[PROBE_CAUSES];
    for (size_t i = 0; i < PROBE_CAUSES; i++) {
        shares_ns[i] = ledger->held_ns[i] - wait->held_ns[i];
        causes[i] = ledger->causes[i];
    }
    /* The first holder may have kept others waiting before this wait began. */
    size_t first =
        releases <= 64 / ORDER_BITS ? entry_at(ledger, releases - 1) : largest(shares_ns);
    if (wait->call.start_ns > wait->changed_ns)
        shares_ns[first] -= MIN(shares_ns[first], wait->call.start_ns - wait->changed_ns);

    /* The chief cause gets the count, and the time that waking up took. */
    size_t chief = largest(shares_ns);
    uint64_t left_ns = leave(wait);
    for (size_t i = 0; i < PROBE_CAUSES; i++) {
        uint64_t share_ns = MIN(shares_ns[i], left_ns);
        if (i != chief && share_ns) {
            charge(wait, causes[i], share_ns, false);
            left_ns -= share_ns;
        }
    }
    charge(wait, causes[chief], left_ns, true);
}
