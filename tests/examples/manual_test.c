/* Runs the ```sh blocks of a page as one script. Each line of a ```text block must be in what the script
 * prints. */
#include "tests/support/broker.h"

TestSuite(manual, .init = broker_up, .fini = broker_down);

static const char *blocks_of(const char *page, const char *language)
{
    g_auto(GStrv) parts = g_strsplit(file_text(source_path(page)), text_of("\n```%s\n", language), -1);
    GString *blocks = g_string_new(NULL);

    for (char **part = parts + 1; *part; part++)
        g_string_append_printf(blocks, "%.*s\n", (int)(strstr(*part, "\n```") - *part), *part);
    return kept(g_string_free(blocks, FALSE), g_free);
}

static const char *follow(const char *page)
{
    const char *commands = blocks_of(page, "sh");

    cr_assert_str_not_empty(commands);
    const char *script = text_of("exec 2>&1; trap 'jobs -p | xargs -r kill || true; wait' EXIT\n"
                                 "PATH=${1%%/*}:$PATH; cp -r \"$2\" .\n%s",
                                 commands);
    Program *shell =
        program_wait(start("bash", "-ec", script, page, TRANCHE_BINARY, source_path("examples")));

    cr_assert_eq(shell->status, 0, "%s", shell->out);
    return shell->out;
}

Test(manual, tutorial)
{
    const char *printed = follow("docs/tutorial.md");
    g_auto(GStrv) lines = g_strsplit(blocks_of("docs/tutorial.md", "text"), "\n", -1);

    for (char **line = lines; *line; line++)
        assert_contains(printed, *line);
}

Test(manual, readme)
{
    assert_contains(follow("README.md"), "COMPLETED");
}
