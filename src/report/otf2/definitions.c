/* What the events of an archive refer to. Each thing is defined before anything names it. */
#include "base/text.h"
#include "report/otf2/archive.h"

struct writer {
    struct otf2_archive *archive;
    const struct store *store;
    OTF2_GlobalDefWriter *out;
    uint32_t string_count, group_count; /* written so far */
    struct buffer name;
};

static OTF2_StringRef string_of(struct writer *writer, const char *text)
{
    struct map *strings = &writer->archive->strings;
    CLEANUP(buffer_deinit) struct buffer printable = {0};
    text_add_printable(&printable, text);
    uint32_t number = map_add_text(strings, buffer_text(&printable), NULL);
    for (; writer->string_count < strings->count; writer->string_count++)
        OTF2_GlobalDefWriter_WriteString(writer->out, writer->string_count,
                                         (const char *)map_key(strings, writer->string_count).data);
    return number;
}

static OTF2_StringRef numbered(struct writer *writer, const char *noun, size_t number)
{
    writer->name.size = 0;
    buffer_add_format(&writer->name, "%s %zu", noun, number);
    return string_of(writer, buffer_text(&writer->name));
}

static void write_hosts(struct writer *writer)
{
    OTF2_StringRef machine = string_of(writer, "machine");
    OTF2_StringRef node = string_of(writer, "node");
    OTF2_GlobalDefWriter_WriteSystemTreeNode(writer->out, 0, machine, machine,
                                             OTF2_UNDEFINED_SYSTEM_TREE_NODE);
    for (uint32_t i = 0; i < writer->store->hosts.count; i++)
        OTF2_GlobalDefWriter_WriteSystemTreeNode(
            writer->out, i + 1, string_of(writer, writer->store->hosts.items[i].name), node, 0);
}

/* The threads of a process lie together, and those that stand in for ranks come last. */
static void write_locations(struct writer *writer)
{
    const struct store *store = writer->store;
    uint32_t group_count = 0;
    uint32_t last_process = UINT32_MAX;
    for (size_t i = 0; i < writer->archive->locations.count; i++) {
        const struct otf2_location *location = &writer->archive->locations.items[i];
        const struct store_thread *thread =
            location->thread == OTF2_NO_THREAD ? NULL : &store->threads.items[location->thread];
        const struct store_process *process =
            thread ? &store->processes.items[thread->process] : NULL;
        if (!thread || thread->process != last_process)
            OTF2_GlobalDefWriter_WriteLocationGroup(
                writer->out, group_count++,
                string_of(writer, process ? query_process_name(process, &writer->name)
                                          : "[Rank without events]"),
                OTF2_LOCATION_GROUP_TYPE_PROCESS, process ? process->host + 1 : 0,
                OTF2_UNDEFINED_LOCATION_GROUP);
        last_process = thread ? thread->process : UINT32_MAX;
        OTF2_StringRef name =
            thread ? numbered(writer, thread->name, thread->tid) : string_of(writer, "[None]");
        OTF2_GlobalDefWriter_WriteLocation(writer->out, i, name, OTF2_LOCATION_TYPE_CPU_THREAD,
                                           location->event_count, group_count - 1);
    }
}

static void write_regions(struct writer *writer)
{
    OTF2_StringRef none = string_of(writer, "");
    for (uint32_t i = 0; i < writer->archive->regions.count; i++) {
        struct otf2_region region;
        memcpy(&region, map_key(&writer->archive->regions, i).data, sizeof region);
        OTF2_GlobalDefWriter_WriteRegion(writer->out, i, region.name, region.name, none,
                                         region.role, region.paradigm, OTF2_REGION_FLAG_NONE, none,
                                         0, 0);
    }
}

/* A member that is no rank of this world cannot be named, and ends the group. */
static OTF2_GroupRef write_group(struct writer *writer, OTF2_GroupType type, const int32_t *members,
                                 size_t count)
{
    VECTOR(uint64_t) numbers = {0};
    for (size_t i = 0; i < count && members[i] >= 0; i++)
        vector_push(&numbers, (uint64_t)members[i]);
    OTF2_GlobalDefWriter_WriteGroup(writer->out, writer->group_count, string_of(writer, ""), type,
                                    OTF2_PARADIGM_MPI, OTF2_GROUP_FLAG_NONE,
                                    (uint32_t)numbers.count, numbers.items);
    vector_deinit(&numbers);
    return writer->group_count++;
}

static void write_communicator(struct writer *writer, uint32_t number,
                               const struct store_ranks *ranks)
{
    const struct store_communicator *communicator =
        number ? &writer->store->communicators.items[number] : NULL;
    size_t size = communicator ? MIN((size_t)communicator->size, ranks->count) : ranks->count;
    OTF2_StringRef name =
        number ? numbered(writer, "Communicator", number) : string_of(writer, "[Unknown]");
    OTF2_GroupRef group = write_group(writer, OTF2_GROUP_TYPE_COMM_GROUP, ranks->items, size);
    if (!communicator || !communicator->remote_size) {
        OTF2_GlobalDefWriter_WriteComm(writer->out, number, name, group, OTF2_UNDEFINED_COMM,
                                       OTF2_COMM_FLAG_NONE);
        return;
    }
    OTF2_GroupRef remote =
        write_group(writer, OTF2_GROUP_TYPE_COMM_GROUP, ranks->items + size, ranks->count - size);
    OTF2_GlobalDefWriter_WriteInterComm(writer->out, number, name, group, remote,
                                        OTF2_UNDEFINED_COMM, OTF2_COMM_FLAG_NONE);
}

static void write_communicators(struct writer *writer)
{
    struct store_ranks ranks = {0};
    vector_for_each (location, &writer->archive->rank_locations)
        vector_push(&ranks, (int32_t)(*location - 1));
    write_group(writer, OTF2_GROUP_TYPE_COMM_LOCATIONS, ranks.items, ranks.count);
    for (size_t rank = 0; rank < ranks.count; rank++)
        ranks.items[rank] = (int32_t)rank;
    write_communicator(writer, 0, &ranks);
    for (uint32_t number = 1; number < writer->store->communicators.count; number++) {
        store_communicator_members(writer->store, number, &ranks);
        write_communicator(writer, number, &ranks);
    }
    vector_deinit(&ranks);
}

void otf2_write_definitions(struct otf2_archive *archive)
{
    /* Readers expect a file for each location, although all definitions are global. */
    OTF2_Archive_OpenDefFiles(archive->handle);
    for (size_t i = 0; i < archive->locations.count; i++)
        OTF2_Archive_CloseDefWriter(archive->handle, OTF2_Archive_GetDefWriter(archive->handle, i));
    OTF2_Archive_CloseDefFiles(archive->handle);

    const struct store *store = archive->timeline->store;
    struct writer writer = {archive, store, OTF2_Archive_GetGlobalDefWriter(archive->handle)};
    if (!writer.out)
        return;
    OTF2_GlobalDefWriter_WriteClockProperties(writer.out, 1000000000, 0, archive->end_ns + 1,
                                              store->run.start_realtime_ns);
    write_hosts(&writer);
    write_locations(&writer);
    write_regions(&writer);
    if (archive->rank_locations.count)
        write_communicators(&writer);
    buffer_deinit(&writer.name);
}
