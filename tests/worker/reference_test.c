/* The files that scripts/reference derives from the program's tables. */
#include "tests/support/program.h"

#include <glob.h>

TestSuite(reference, .init = folder_up, .fini = folder_down);

#define run(...) program_wait(start(__VA_ARGS__))

Test(reference, is_not_stale)
{
    assert_exit(0, run(TRANCHE_BINARY "_reference", "--check", source_path(".")));
}

static Program *validate(const char *const *paths)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();

    g_strv_builder_add_many(words, "/usr/bin/jsonschema", source_path("docs/reference/job.schema.json"),
                            NULL);
    for (; *paths; paths++)
        g_strv_builder_add_many(words, "--instance", *paths, NULL);
    g_auto(GStrv) argv = g_strv_builder_end(words);

    return program_wait(program_start((const char *const *)argv));
}

Test(reference, the_schema_takes_every_example)
{
    glob_t found;

    cr_assert_eq(glob(source_path("examples/*/*.json"), 0, NULL, &found), 0);
    assert_exit(0, validate((const char *const *)found.gl_pathv));
    globfree(&found);
}

Test(reference, the_schema_finds_a_misspelt_setting)
{
    const char *job = given_job("{'name': 'j', 'steps': [{'name': 's', 'read': {'type': 'csv', 'path': 'a', "
                                "'delimeter': ';'}, 'write': {'type': 'table', 'table': 't'}}]}");

    assert_contains(assert_exit(1, validate((const char *[]){job, NULL}))->err, "'delimeter' was unexpected");
}

static const char *completed(const char *before, const char *last, const char *word)
{
    const char *script = "source \"$0\"; COMP_WORDS=($1 \"$3\"); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); "
                         "_tranche tranche \"$3\" \"$2\"; printf %s \"${COMPREPLY[*]}\"";

    return assert_exit(
               0, run("bash", "-c", script, source_path("packaging/completion.bash"), before, last, word))
        ->out;
}

Test(reference, shells_complete)
{
    cr_assert_str_eq(completed("tranche", "tranche", "re"), "rejects restart recover");
    cr_assert_str_eq(completed("tranche purge", "purge", "--o"), "--older-than");
    cr_assert_str_eq(completed("tranche worker --log", "--log", ""), "text json");
    cr_assert_str_eq(completed("tranche import", "import", ""), "");
    assert_exit(0, run("zsh", "-n", source_path("packaging/completion.zsh")));
}
