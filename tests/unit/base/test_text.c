#include "unit.h"

#include <locale.h>
#include <stdio.h>
#include <wchar.h>

#include "base/text.h"

static void fill_randomly(char *text, size_t size, uint64_t *seed)
{
    size_t length = random_below(seed, size);
    for (size_t i = 0; i < length; i++)
        text[i] = (char)(random_below(seed, 3) ? 1 + random_below(seed, 255)
                                               : 0x80 + random_below(seed, 64));
    text[length] = '\0';
}

static void utf8_decodes_as_in_the_c_library(void **state)
{
    (void)state;
    assert_non_null(setlocale(LC_CTYPE, "C.UTF-8"));
    uint64_t seed = 1;
    for (int round = 0; round < 200000; round++) {
        char text[6];
        fill_randomly(text, sizeof text, &seed);
        wchar_t expected = 0;
        size_t length = mbrtowc(&expected, text, strlen(text), &(mbstate_t){0});
        bool valid = length <= 4 && expected <= 0x10ffff; /* glibc goes past Unicode's end */
        uint32_t code;
        if (*text)
            assert_int_equal(text_decode(text, &code), valid ? length : 0);
        if (*text && valid)
            assert_int_equal(code, expected);
    }
}

static void printable_text_is_valid_and_has_no_control_character(void **state)
{
    (void)state;
    CLEANUP(buffer_deinit) struct buffer out = {0};
    text_add_printable(&out, "\u00e9\x1b[2J\n\xff");
    assert_string_equal(buffer_text(&out), "\u00e9\\x1b[2J\\x0a\\xff");
    uint64_t seed = 2;
    for (int round = 0; round < 5000; round++) {
        char text[24];
        fill_randomly(text, sizeof text, &seed);
        out.size = 0;
        text_add_printable(&out, text);
        for (const char *next = buffer_text(&out); *next;) {
            uint32_t code;
            size_t length = text_decode(next, &code);
            assert_true(length && code >= ' ' && (code < 0x7f || code >= 0xa0));
            next += length;
        }
    }
}

static void a_shell_reads_a_quoted_word_back(void **state)
{
    (void)state;
    static const char alphabet[] = "ab '\"\\$*~;#\n-=";
    uint64_t seed = 3;
    CLEANUP(buffer_deinit) struct buffer command = {0};
    CLEANUP(buffer_deinit) struct buffer expected = {0};
    buffer_add_text(&command, "printf '%s|'");
    for (int round = 0; round < 2000; round++) {
        char word[8] = {0};
        for (uint64_t left = random_below(&seed, sizeof word); left--;)
            word[left] = alphabet[random_below(&seed, sizeof alphabet - 1)];
        buffer_add_text(&command, " ");
        text_add_shell_word(&command, word);
        buffer_add_format(&expected, "%s|", word);
    }
    /* NOLINTNEXTLINE(cert-env33-c): the shell is the judge */
    FILE *shell = popen(buffer_text(&command), "r");
    assert_non_null(shell);
    CLEANUP(buffer_deinit) struct buffer read = {0};
    read.size = fread(buffer_room(&read, 2 * expected.size), 1, 2 * expected.size, shell);
    assert_int_equal(pclose(shell), 0);
    assert_string_equal(buffer_text(&read), buffer_text(&expected));
}

static void the_nearest_word_has_the_fewest_edits(void **state)
{
    (void)state;
    struct text_nearest nearest = {.word = "kitten"};
    text_nearest_offer(&nearest, "sitting");
    assert_int_equal(nearest.distance, 3);
    text_nearest_offer(&nearest, "KITTNE");
    text_nearest_offer(&nearest, "");
    assert_string_equal(nearest.best, "KITTNE");
    assert_int_equal(nearest.distance, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(utf8_decodes_as_in_the_c_library),
        cmocka_unit_test(printable_text_is_valid_and_has_no_control_character),
        cmocka_unit_test(a_shell_reads_a_quoted_word_back),
        cmocka_unit_test(the_nearest_word_has_the_fewest_edits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
