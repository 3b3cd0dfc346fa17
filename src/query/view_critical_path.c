#include "query/views.h"
#include "query/waits.h"

static const struct query_family family = {
    .facts = STORE_CRITICAL_PATH,
    .metrics = {{"Critical Path Time", QUERY_SECONDS, STORE_CRITICAL_NS}},
    .groupings = {&query_by_function_stack},
    .absence = "This result holds no critical path. Use `sonde collect trace` for one.",
};

const struct query_view query_critical_path_view = {
    .name = "critical-path",
    .help = "the code that set the elapsed time, across ranks and threads",
    .family = &family,
    .default_grouping = "function",
    .annotates = true,
    .build = query_build_grouped,
};
