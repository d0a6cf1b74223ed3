/* Tables of small files, each with what a reader must make of it. */
#pragma once

#include "tests/support/sandbox.h"
#include "tests/support/transcript.h"

#include <unistd.h>

typedef struct {
    const char *settings; /* members of an object, as json_of takes them */
    const char *wanted;
    const char *content;
    const char *expected; /* a transcript, in which * stands for any text on a line */
} Case;

static inline const char *transcript(const char *type, const char *path, const char *settings, Way way)
{
    json_t *all =
        json_of(text_of("{'type': '%s', 'path': '%s' %s %s}", type, path, *settings ? "," : "", settings));

    return kept(transcript_of(all, way), g_free);
}

static inline void assert_transcript(const char *got, const char *expected)
{
    g_auto(GStrv) got_lines = g_strsplit(got, "\n", -1);
    g_auto(GStrv) expected_lines = g_strsplit(expected, "\n", -1);
    bool same = g_strv_length(got_lines) == g_strv_length(expected_lines);

    for (size_t i = 0; same && got_lines[i]; i++)
        same = g_pattern_match_simple(expected_lines[i], got_lines[i]);
    cr_expect(same, "expected:\n%s\ngot:\n%s", expected, got);
}

/* Reads each file whole, and again in partitions with a restart after every row. */
static inline void assert_case_list(const char *type, const Case *cases, size_t count)
{
    for (const Case *one = cases; one < cases + count; one++) {
        unlink("in");
        const char *path = given_file("in", one->content);

        assert_transcript(transcript(type, path, one->settings, (Way){one->wanted}), one->expected);
        assert_transcript(transcript(type, path, one->settings, (Way){one->wanted, 3, 1, 1}), one->expected);
    }
}

#define assert_cases(type, cases) assert_case_list(type, cases, G_N_ELEMENTS(cases))
