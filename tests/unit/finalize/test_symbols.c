/* The module under test is a copy of this very program, which the tests can take away. */
#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <link.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "finalize/symbols/format.h"
#include "raw/chunk.h"
#include "unit.h"

static char folder[] = "/tmp/sonde-symbols-XXXXXX";
static char program[sizeof folder + 8];
static uint8_t id[RAW_CONTENT_ID_BYTES];
static struct finalize_options options;

#define ADDRESS_OF(function) ((uintptr_t)(function)-_r_debug.r_map->l_addr)

static int set_up(void **state)
{
    (void)state;
    memcpy(strrchr(folder, '-'), "-XXXXXX", sizeof "-XXXXXX");
    assert_non_null(mkdtemp(folder));
    snprintf(program, sizeof program, "%s/program", folder);
    CLEANUP(buffer_deinit) struct buffer contents = {0};
    assert_int_equal(file_read("/proc/self/exe", &contents), 0);
    assert_int_equal(file_replace(program, buffer_span(&contents)), 0);
    options = (struct finalize_options){0};
    AUTO_CLOSE int descriptor = open(program, O_RDONLY | O_CLOEXEC);
    return raw_content_id(descriptor, id);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    return remove(path);
}

static int tear_down(void **state)
{
    (void)state;
    return nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static struct symbols *open_symbols(void)
{
    struct error error;
    struct symbols *symbols = symbols_open(folder, &options, &error);
    assert_non_null(symbols);
    struct raw_module module = {.path = program, .id_kind = RAW_ID_CONTENT, .id = {id, sizeof id}};
    assert_int_equal(symbols_add_module(symbols, &module), 0);
    return symbols;
}

static void save_and_close(struct symbols *symbols)
{
    struct error error;
    assert_int_equal(symbols_save(symbols, &error), 0);
    symbols_close(symbols);
}

static const char *name_at(struct symbols *symbols, uint64_t address)
{
    struct symbols_frames frames = symbols_locate(symbols, 0, address);
    return frames.items[frames.count - 1].function->name;
}

static void keep_sample(void)
{
    struct symbols *symbols = open_symbols();
    symbols_mark_sampled(symbols, 0, ADDRESS_OF(set_up));
    save_and_close(symbols);
}

static char *only_file(void)
{
    AUTO_FREE char *pattern = memory_format("%s/symbols/*", folder);
    CLEANUP(globfree) glob_t files = {0};
    assert_int_equal(glob(pattern, 0, NULL, &files), 0);
    assert_int_equal(files.gl_pathc, 1);
    return memory_format("%s", files.gl_pathv[0]);
}

static void names_code_and_source_outlive_the_binary(void **state)
{
    (void)state;
    keep_sample();
    uint64_t fingerprint = symbols_fingerprint(folder);
    unlink(program);
    struct symbols *symbols = open_symbols();
    assert_string_equal(name_at(symbols, ADDRESS_OF(set_up)), "set_up");
    assert_string_equal(symbols_problem(symbols, 0), "");
    const struct symbols_code *code = symbols_code(symbols, 0, 0);
    assert_memory_equal(code->bytes.data, (const void *)set_up, code->bytes.size);
    assert_true(code->line_count > 5);
    CLEANUP(buffer_deinit) struct buffer text = {0};
    assert_int_equal(file_read(__FILE__, &text), 0);
    assert_true(span_equal(symbols_source(symbols, 0, 0)->text, buffer_span(&text)));

    assert_string_equal(name_at(symbols, ADDRESS_OF(tear_down)), "[program]");
    assert_non_null(strstr(symbols_problem(symbols, 0), "cannot be read"));
    save_and_close(symbols);
    assert_int_equal(symbols_fingerprint(folder), fingerprint);
}

static void a_binary_with_another_id_is_not_read(void **state)
{
    (void)state;
    id[sizeof id - 1] ^= 1;
    struct symbols *symbols = open_symbols();
    assert_string_equal(name_at(symbols, ADDRESS_OF(set_up)), "[program]");
    assert_non_null(strstr(symbols_problem(symbols, 0), "has changed"));
    symbols_close(symbols);
}

static void a_held_descriptor_serves_for_a_deleted_file(void **state)
{
    (void)state;
    AUTO_CLOSE int descriptor = open(program, O_RDONLY | O_CLOEXEC);
    unlink(program);
    vector_push(&options.module_descriptors, descriptor);
    struct symbols *symbols = open_symbols();
    assert_string_equal(name_at(symbols, ADDRESS_OF(set_up)), "set_up");
    symbols_close(symbols);
    vector_deinit(&options.module_descriptors);
}

static void writers_at_the_same_time_lose_nothing(void **state)
{
    (void)state;
    keep_sample();
    uint64_t fingerprint = symbols_fingerprint(folder);
    struct symbols *first = open_symbols();
    struct symbols *second = open_symbols();
    symbols_locate(first, 0, ADDRESS_OF(tear_down));
    symbols_locate(second, 0, ADDRESS_OF(remove_entry));
    save_and_close(first);
    save_and_close(second);
    assert_int_not_equal(symbols_fingerprint(folder), fingerprint);
    unlink(program);
    struct symbols *symbols = open_symbols();
    assert_string_equal(name_at(symbols, ADDRESS_OF(set_up)), "set_up");
    assert_string_equal(name_at(symbols, ADDRESS_OF(tear_down)), "tear_down");
    assert_string_equal(name_at(symbols, ADDRESS_OF(remove_entry)), "remove_entry");
    symbols_close(symbols);
}

static void no_source_takes_kept_sources_out(void **state)
{
    (void)state;
    keep_sample();
    options.no_source = true;
    keep_sample();
    options.no_source = false;
    struct symbols *symbols = open_symbols();
    assert_non_null(symbols_code(symbols, 0, 0));
    assert_null(symbols_source(symbols, 0, 0));
    symbols_close(symbols);
}

static void a_damaged_file_is_noted_or_else_mended_from_the_binary(void **state)
{
    (void)state;
    keep_sample();
    AUTO_FREE char *path = only_file();
    assert_int_equal(truncate(path, 100), 0);
    AUTO_FREE char *hidden = memory_format("%s.hidden", program);
    assert_int_equal(rename(program, hidden), 0);
    struct symbols *symbols = open_symbols();
    assert_string_equal(name_at(symbols, ADDRESS_OF(set_up)), "[program]");
    assert_non_null(strstr(vector_last(symbols_notes(symbols))[0], "damaged"));
    save_and_close(symbols);

    assert_int_equal(rename(hidden, program), 0);
    keep_sample();
    unlink(program);
    symbols = open_symbols();
    assert_string_equal(name_at(symbols, ADDRESS_OF(set_up)), "set_up");
    symbols_close(symbols);
}

static void assert_sound(const struct kept_module *module)
{
    vector_for_each (place, &module->places)
        assert_true(place->frames.count && place->grade < BINARY_GRADE_COUNT &&
                    place->frames.items[0].function->name);
    vector_for_each (code, &module->code)
        for (size_t i = 0; i < (*code)->line_count; i++)
            assert_true((*code)->lines[i].address - (*code)->start_address < (*code)->bytes.size);
}

/* A checksum stops accidents only. */
static void changed_contents_never_give_an_unsound_module(void **state)
{
    (void)state;
    options.no_source = true;
    keep_sample();
    AUTO_FREE char *path = only_file();
    CLEANUP(raw_reader_deinit) struct raw_reader reader;
    CLEANUP(buffer_deinit) struct buffer bytes = {0};
    struct raw_chunk chunk;
    struct error error;
    assert_int_equal(raw_reader_init(&reader, path, &error), 0);
    assert_int_equal(raw_reader_next(&reader, &chunk, &error), 1);
    uint64_t seed = 5;
    size_t refused = 0;
    for (int round = 0; round < 3000; round++) {
        assert_true(raw_reader_load(&reader, &chunk, &bytes));
        for (int i = 0; i < round % 4; i++)
            bytes.data[random_below(&seed, bytes.size)] = (uint8_t)random_next(&seed);
        if (round % 5 == 1)
            bytes.size = random_below(&seed, bytes.size);
        CLEANUP(kept_modules_deinit) struct kept_modules modules = {0};
        refused += !symbols_decode(buffer_span(&bytes), &modules);
        vector_for_each (module, &modules.all)
            assert_sound(*module);
    }
    assert_in_range(refused, 600, 2400); /* 600 were cut, and 600 are intact */
}

#define SYMBOLS_TEST(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        SYMBOLS_TEST(names_code_and_source_outlive_the_binary),
        SYMBOLS_TEST(a_binary_with_another_id_is_not_read),
        SYMBOLS_TEST(a_held_descriptor_serves_for_a_deleted_file),
        SYMBOLS_TEST(writers_at_the_same_time_lose_nothing),
        SYMBOLS_TEST(no_source_takes_kept_sources_out),
        SYMBOLS_TEST(a_damaged_file_is_noted_or_else_mended_from_the_binary),
        SYMBOLS_TEST(changed_contents_never_give_an_unsound_module),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
