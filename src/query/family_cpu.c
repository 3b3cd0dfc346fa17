#include "query/family.h"

const struct query_family query_cpu_family = {
    .facts = STORE_CPU,
    .metrics =
        {
            {"CPU Time", QUERY_SECONDS, STORE_CPU_NS},
            {"CPU Time:Effective Time", QUERY_SECONDS, STORE_CPU_NS, 1U << STORE_EFFECTIVE, true},
            {"CPU Time:Spin Time", QUERY_SECONDS, STORE_CPU_NS, 1U << STORE_SPIN, true},
            {"CPU Time:Overhead Time", QUERY_SECONDS, STORE_CPU_NS, 1U << STORE_OVERHEAD, true},
        },
    .sampled = true,
    .sample_value = STORE_CPU_SAMPLES,
    .absence = "This result holds no CPU time.",
};
