/* Writes this node's topology to standard output, packed as in a TOPOLOGY record. It is a program
 * of its own because hwloc takes longer to load than all of `sonde`. */
#include <hwloc.h>
#include <unistd.h>

#include "base/file.h"

static int load(hwloc_topology_t *topology)
{
    setenv("HWLOC_PLUGINS_PATH", "", 1); /* plugins find devices, slowly */
    if (hwloc_topology_init(topology) < 0 ||
        hwloc_topology_set_flags(*topology, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED) < 0)
        return -1;
    /* It would visit each CPU, and disturb the job. */
    hwloc_topology_set_components(*topology, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
    hwloc_topology_set_cache_types_filter(*topology, HWLOC_TYPE_FILTER_KEEP_NONE);
    return hwloc_topology_load(*topology);
}

/* Appends the index of the first object of the type that holds the CPU, or -1. */
static void add_holder(struct buffer *packed, hwloc_topology_t topology, hwloc_obj_type_t type,
                       hwloc_obj_t cpu)
{
    hwloc_obj_t holder =
        hwloc_get_next_obj_covering_cpuset_by_type(topology, cpu->cpuset, type, NULL);
    buffer_add_signed(packed, holder ? (int64_t)holder->logical_index : -1);
}

int main(void)
{
    hwloc_topology_t topology;
    if (load(&topology) < 0)
        return 1;
    CLEANUP(buffer_deinit) struct buffer packed = {0};
    hwloc_const_cpuset_t available = hwloc_topology_get_allowed_cpuset(topology);
    for (hwloc_obj_t cpu = NULL; (cpu = hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_PU, cpu));) {
        buffer_add_unsigned(&packed, cpu->os_index);
        add_holder(&packed, topology, HWLOC_OBJ_CORE, cpu);
        add_holder(&packed, topology, HWLOC_OBJ_NUMANODE, cpu);
        add_holder(&packed, topology, HWLOC_OBJ_PACKAGE, cpu);
        buffer_add_unsigned(&packed, hwloc_bitmap_isset(available, cpu->os_index) != 0);
    }
    hwloc_topology_destroy(topology);
    return file_write_all(STDOUT_FILENO, buffer_span(&packed)) < 0;
}
