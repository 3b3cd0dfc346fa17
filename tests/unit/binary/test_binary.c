/* The binary under test is this very program. */
#include <fcntl.h>
#include <link.h>

#include "base/file.h"
#include "binary/binary.h"
#include "unit.h"

#define SELF "/proc/self/exe"

static const struct texts no_folders;

struct call {
    uint64_t address; /* within the calling instruction, as the file spells it */
    uint32_t line;
};

__attribute__((noinline)) static void record_call(struct call *call, uint32_t line)
{
    *call =
        (struct call){(uintptr_t)__builtin_return_address(0) - 1 - _r_debug.r_map->l_addr, line};
}

__attribute__((always_inline)) static inline void inlined_caller(struct call *call)
{
    record_call(call, __LINE__);
}

static void an_address_gives_its_inlined_frames_lines_and_code(void **state)
{
    (void)state;
    struct call call;
    uint32_t outer_line = (inlined_caller(&call), __LINE__);
    struct binary *binary = binary_open(open(SELF, O_RDONLY | O_CLOEXEC), SELF, &no_folders);
    struct binary_place place = {0};
    binary_locate(binary, call.address, &place);

    assert_int_equal(place.frames.count, 2);
    const struct binary_frame *frames = place.frames.items;
    assert_string_equal(frames[0].function->name, "inlined_caller");
    assert_int_equal(frames[0].line, call.line);
    assert_string_equal(file_base_name(frames[0].file), "test_binary.c");
    assert_string_equal(frames[1].function->name, __func__);
    assert_int_equal(frames[1].line, outer_line);

    struct span code = binary_code(binary, place.start, place.end);
    assert_in_range(call.address - place.start, 0, code.size - 1);
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the loaded copy of that code */
    assert_memory_equal(code.data, (const void *)(place.start + _r_debug.r_map->l_addr), code.size);
    vector_deinit(&place.frames);
    binary_close(binary);
}

static void what_is_not_elf_is_refused(void **state)
{
    (void)state;
    assert_null(binary_open_image((struct span){(const uint8_t *)"#!/bin/sh\n", 10}, &no_folders));
    assert_null(binary_open(-1, "", &no_folders));
}

/* A result brings its vDSO along as an image, so that may be anything. */
static void a_damaged_image_still_gives_a_frame_for_any_address(void **state)
{
    (void)state;
    CLEANUP(buffer_deinit) struct buffer image = {0};
    struct call call;
    record_call(&call, 0);
    uint64_t seed = 16;
    size_t opened = 0;
    for (int round = 0; round < 200; round++) {
        image.size = 0;
        assert_int_equal(file_read(SELF, &image), 0);
        for (int i = 0; i < 64; i++) /* half of them in the section headers at the end */
            image.data[image.size - 1 - random_below(&seed, i % 2 ? image.size : 2048)] =
                (uint8_t)random_next(&seed);
        struct binary *binary = binary_open_image(buffer_span(&image), &no_folders);
        struct binary_place place = {0};
        for (int i = 0; binary && i < 20; i++) {
            binary_locate(binary, random_below(&seed, 4 * call.address), &place);
            assert_true(place.frames.count > 0);
            assert_in_range(binary_code(binary, place.start, place.end).size, 0, image.size);
        }
        opened += binary != NULL;
        vector_deinit(&place.frames);
        binary_close(binary);
    }
    assert_true(opened > 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_address_gives_its_inlined_frames_lines_and_code),
        cmocka_unit_test(what_is_not_elf_is_refused),
        cmocka_unit_test(a_damaged_image_still_gives_a_frame_for_any_address),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
