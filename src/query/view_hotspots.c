#include "query/views.h"

const struct query_view query_hotspots_view = {
    .name = "hotspots",
    .help = "CPU time by function, or by any other grouping",
    .family = &query_cpu_family,
    .default_grouping = "function",
    .annotates = true,
    .build = query_build_grouped,
};
