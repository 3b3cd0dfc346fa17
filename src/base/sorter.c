#include "base/sorter.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/macros.h"

struct sorter_run {
    uint64_t offset_bytes, end_bytes; /* of what is still in the file */
    uint8_t *window;                  /* its part of the sorter's memory */
    size_t window_bytes;
    const uint8_t *next, *end; /* within the window */
};

void sorter_deinit(struct sorter *sorter)
{
    if (sorter->file)
        fclose(sorter->file);
    sorter->file = NULL;
    buffer_deinit(&sorter->records);
    vector_deinit(&sorter->runs);
}

static void sort_records(struct sorter *sorter)
{
    if (sorter->records.size)
        qsort(sorter->records.data, sorter->records.size / sorter->record_bytes,
              sorter->record_bytes, sorter->compare);
}

static void spill(struct sorter *sorter)
{
    size_t size = sorter->records.size;
    if (!size)
        return;
    sort_records(sorter);
    sorter->records.size = 0;
    if (!sorter->file)
        sorter->file = file_open_nameless();
    if (!sorter->file || fwrite(sorter->records.data, size, 1, sorter->file) != 1 ||
        fflush(sorter->file) != 0) {
        sorter->failure = errno;
        return;
    }
    vector_push(&sorter->runs, (struct sorter_run){sorter->file_bytes, sorter->file_bytes + size});
    sorter->file_bytes += size;
}

void sorter_add(struct sorter *sorter, const void *record)
{
    if (sorter->records.size + sorter->record_bytes > sorter->memory_bytes)
        spill(sorter);
    if (!sorter->failure)
        buffer_add(&sorter->records, record, sorter->record_bytes);
}

/* False if the run is over. */
static bool refill(struct sorter *sorter, struct sorter_run *run)
{
    size_t size = MIN(run->end_bytes - run->offset_bytes, run->window_bytes);
    if (!size)
        return false;
    ssize_t got = pread(fileno(sorter->file), run->window, size, (off_t)run->offset_bytes);
    if (got != (ssize_t)size)
        sorter->failure = got < 0 ? errno : EIO;
    run->offset_bytes += size;
    run->next = run->window;
    run->end = run->window + size;
    return true;
}

static void sift_down(struct sorter *sorter, size_t parent)
{
    struct sorter_run *runs = sorter->runs.items;
    for (size_t child; (child = 2 * parent + 1) < sorter->runs.count; parent = child) {
        if (child + 1 < sorter->runs.count &&
            sorter->compare(runs[child + 1].next, runs[child].next) < 0)
            child++;
        if (sorter->compare(runs[parent].next, runs[child].next) <= 0)
            return;
        struct sorter_run lesser = runs[child];
        runs[child] = runs[parent];
        runs[parent] = lesser;
    }
}

static void begin_merging(struct sorter *sorter)
{
    spill(sorter);
    size_t count = sorter->runs.count;
    if (sorter->failure || !count)
        return;
    size_t window_bytes =
        MAX(sorter->memory_bytes / count / sorter->record_bytes, 1U) * sorter->record_bytes;
    uint8_t *memory = buffer_room(&sorter->records, count * window_bytes);
    for (size_t i = 0; i < count; i++) {
        sorter->runs.items[i].window = memory + i * window_bytes;
        sorter->runs.items[i].window_bytes = window_bytes;
        refill(sorter, &sorter->runs.items[i]);
    }
    for (size_t i = count / 2; i-- > 0 && !sorter->failure;)
        sift_down(sorter, i);
}

static void begin_reading(struct sorter *sorter)
{
    sorter->reading = true;
    if (sorter->file) {
        begin_merging(sorter);
    } else if (sorter->records.size) {
        sort_records(sorter);
        const uint8_t *first = sorter->records.data;
        vector_push(&sorter->runs,
                    (struct sorter_run){.next = first, .end = first + sorter->records.size});
    }
}

bool sorter_next(struct sorter *sorter, void *record)
{
    if (!sorter->reading)
        begin_reading(sorter);
    if (sorter->failure || !sorter->runs.count)
        return false;
    struct sorter_run *least = sorter->runs.items;
    memcpy(record, least->next, sorter->record_bytes);
    least->next += sorter->record_bytes;
    if (least->next == least->end && !refill(sorter, least))
        *least = sorter->runs.items[--sorter->runs.count];
    sift_down(sorter, 0);
    return true;
}
