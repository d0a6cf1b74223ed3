#include "tests/fuzz/fuzz.h"
#include "tests/support/transcript.h"

#include <sys/mman.h>
#include <unistd.h>

#define CHOICE_BYTES 2

void fuzz_reader(const char *const *settings, size_t count, const uint8_t *data, size_t size)
{
    static const char *const wanted[] = {"a,b", NULL, "a", "a:json,b,c"};

    if (size < CHOICE_BYTES)
        return;
    int file = memfd_create("input", 0);
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", file);
    g_autofree char *text = g_strdelimit(g_strdup(settings[data[0] % count]), "'", '"');
    g_autoptr(Context) parsed = json_parse(text, strlen(text), NULL);
    Way whole = {wanted[data[1] & 3], .places = true};
    Way pieces = {whole.wanted, data[1] >> 2 & 7, 1 + (data[1] >> 5 & 3), data[1] >> 7, true};

    g_assert(parsed &&
             write(file, data + CHOICE_BYTES, size - CHOICE_BYTES) == (ssize_t)(size - CHOICE_BYTES));
    context_set_string(parsed, "path", path);

    g_autofree char *expected = transcript_of(parsed, whole);
    g_autofree char *got = transcript_of(parsed, pieces);

    g_assert_cmpstr(got, ==, expected);
    close(file);
}
