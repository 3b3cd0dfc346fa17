#include "unit.h"

#include <sys/mman.h>

#include "base/file.h"
#include "base/memory.h"
#include "raw/chunk.h"

enum {
    CHUNK_COUNT = 6,
    ALL_CHUNKS = (1 << CHUNK_COUNT) - 1,
};

static struct buffer file;
static struct buffer contents[CHUNK_COUNT];
static size_t starts[CHUNK_COUNT + 1];

static int write_chunks(void **state)
{
    (void)state;
    uint64_t seed = 1;
    struct raw_writer writer = {0};
    for (uint32_t i = 0; i < CHUNK_COUNT; i++) {
        for (uint64_t left = 1 + random_below(&seed, 200); left--;)
            buffer_add_fixed(&contents[i], random_below(&seed, 40), 1);
        raw_add_chunk(&writer, &file, &(struct raw_chunk){.stream = 7, .sequence = i},
                      buffer_span(&contents[i]));
        starts[i + 1] = file.size;
    }
    raw_writer_deinit(&writer);
    return 0;
}

struct reading {
    unsigned chunks; /* a bit for each one that was found */
    uint64_t damaged_bytes, cut_bytes;
};

/* Whatever is found must be exactly what was written. */
static struct reading read_back(struct span bytes)
{
    AUTO_CLOSE int descriptor = memfd_create("raw", 0);
    assert_int_equal(file_write_all(descriptor, bytes), 0);
    AUTO_FREE char *path = memory_format("/proc/self/fd/%d", descriptor);
    struct error error;
    struct raw_reader reader;
    assert_int_equal(raw_reader_init(&reader, path, &error), 0);

    unsigned chunks = 0;
    struct raw_chunk chunk;
    CLEANUP(buffer_deinit) struct buffer records = {0};
    int status;
    while ((status = raw_reader_next(&reader, &chunk, &error)) > 0) {
        assert_true(chunk.stream == 7 && chunk.sequence < CHUNK_COUNT);
        assert_true(raw_reader_load(&reader, &chunk, &records));
        assert_true(span_equal(buffer_span(&records), buffer_span(&contents[chunk.sequence])));
        chunks |= 1U << chunk.sequence;
    }
    assert_int_equal(status, 0);
    struct reading reading = {chunks, reader.damaged_bytes, reader.cut_bytes};
    raw_reader_deinit(&reader);
    return reading;
}

static size_t chunk_at(size_t offset)
{
    size_t chunk = 0;
    while (chunk < CHUNK_COUNT && starts[chunk + 1] <= offset)
        chunk++;
    return chunk;
}

static void a_cut_at_any_byte_keeps_the_whole_chunks_before_it(void **state)
{
    (void)state;
    for (size_t size = 0; size <= file.size; size++) {
        struct reading reading = read_back((struct span){file.data, size});
        assert_int_equal(reading.chunks, (1U << chunk_at(size)) - 1);
        assert_int_equal(reading.cut_bytes, size - starts[chunk_at(size)]);
        assert_int_equal(reading.damaged_bytes, 0);
    }
}

static void damage_to_any_byte_loses_only_its_chunk(void **state)
{
    (void)state;
    uint64_t seed = 2;
    for (size_t offset = 0; offset < file.size; offset++) {
        uint8_t change = 1 + random_below(&seed, 255);
        file.data[offset] ^= change;
        struct reading reading = read_back(buffer_span(&file));
        file.data[offset] ^= change;
        size_t lost = chunk_at(offset);
        assert_int_equal(reading.chunks, ALL_CHUNKS & ~(1U << lost));
        assert_int_equal(reading.damaged_bytes + reading.cut_bytes,
                         starts[lost + 1] - starts[lost]);
    }
}

/* As when one writer is killed in mid-chunk and another goes on appending. */
static void chunks_after_a_torn_one_are_found(void **state)
{
    (void)state;
    for (size_t torn_at = starts[2]; torn_at < starts[3]; torn_at++) {
        CLEANUP(buffer_deinit) struct buffer bytes = {0};
        buffer_add(&bytes, file.data, torn_at);
        buffer_add(&bytes, file.data + starts[3], file.size - starts[3]);
        assert_int_equal(read_back(buffer_span(&bytes)).chunks, ALL_CHUNKS & ~(1U << 2));
    }
}

/* The lengths put the next chunk on each side of the end of the reader's search window. */
static void a_long_hole_is_passed_over(void **state)
{
    (void)state;
    for (size_t hole = 65536 - 12; hole < 65536 + 12; hole++) {
        CLEANUP(buffer_deinit) struct buffer bytes = {0};
        memset(buffer_room(&bytes, hole), 0, hole);
        bytes.size = hole;
        buffer_add(&bytes, file.data, file.size);
        struct reading reading = read_back(buffer_span(&bytes));
        assert_int_equal(reading.chunks, ALL_CHUNKS);
        assert_int_equal(reading.damaged_bytes, hole);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cut_at_any_byte_keeps_the_whole_chunks_before_it),
        cmocka_unit_test(damage_to_any_byte_loses_only_its_chunk),
        cmocka_unit_test(chunks_after_a_torn_one_are_found),
        cmocka_unit_test(a_long_hole_is_passed_over),
    };
    return cmocka_run_group_tests(tests, write_chunks, NULL);
}
