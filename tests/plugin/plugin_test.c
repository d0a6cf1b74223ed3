#include "items/registry.h"
#include "tests/support/cluster.h"

#include <stdatomic.h>
#include <stdio.h>

#define APPEND_STEP                                                                                          \
    "{'name': 'copy', 'read': {'type': 'csv', 'path': '../in.csv'}, 'write': {'type': 'append', 'path': "    \
    "'../out.txt'}}"

static const char *build(const char *source, const char *object, const char *option)
{
    assert_exit(0, program_wait(start("cc", "-std=c11", "-Wall", "-Werror", "-shared", "-fPIC", "-I",
                                      source_path("include"), option, "-o", object, source)));
    return object;
}

static const char *given_fixture(const char *option)
{
    given_file("in.csv", "id,name\n1,ash\n2,birch\n");
    return build(source_path("tests/plugin/fixture.c"), "fixture.so", option);
}

static const char *given_example(void)
{
    build(given_file("own/accounts.c", file_text(source_path("examples/plugin/accounts.c"))),
          "own/accounts.so", "-O2");
    return given_file("own/job.json", file_text(source_path("examples/plugin/masked-accounts.json")));
}

TestSuite(plugin, .init = database_up, .fini = database_down);

Test(plugin, the_example_is_built_outside_the_tree_and_runs)
{
    assert_counts(assert_exit(0, tranche("run", given_example(), "count=5", "--json")),
                  "read=5 written=5 filtered=0 skipped=0");
    cr_assert_str_eq(file_text("own/out/accounts-5.csv"),
                     "account\n*******0001\n*******0002\n*******0003\n*******0004\n*******0005\n");
}

Test(plugin, the_process_setting_names_one)
{
    const char *job = given_job("{'name': 'copy', 'steps': [" APPEND_STEP "]}");

    given_fixture("-O2");
    assert_contains(assert_exit(2, tranche("run", job))->err, "there is no writer \"append\"");
    assert_exit(0, tranche("run", job, "--plugins", "fixture.so:./fixture.so"));
    cr_assert_str_eq(file_text("out.txt"), "1;2;");
}

Test(plugin, a_restart_loads_what_the_stored_job_names)
{
    const char *job = given_job(
        "{'name': 'copy', 'plugins': '../fixture.so', 'steps': ["
        "{'name': 'check', 'task': {'type': 'sql', 'sql': 'TABLE public.ready'}}, " APPEND_STEP "]}");

    given_fixture("-O2");
    assert_exit(1, tranche("run", job));
    sql("CREATE TABLE public.ready ()");
    cr_assert_eq(remove(job), 0);
    assert_exit(0, tranche("restart", "1"));
    cr_assert_str_eq(file_text("out.txt"), "1;2;");
}

Test(plugin, an_unfit_one_is_refused_with_the_reason)
{
    static const char *const cases[][2] = {
        {"-DABI=99", "fixture.so: it was built for version 99 of the plug-in interface"},
        {"-Dtranche_plugin=other", "it does not define tranche_plugin"},
        {"-DTASK_NAME=\"sql\"", "there already is a task named \"sql\""},
        {"-DFLUSH=0", "its writer \"append\" must have open, flush and close"},
        {"-Derror_raise=db_open", "undefined symbol: db_open"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_contains(assert_exit(2, tranche("history", "--plugins", given_fixture(cases[i][0])))->err,
                        cases[i][1]);
    assert_contains(assert_exit(2, tranche("history", "--plugins", "absent.so"))->err, "No such file");
}

Test(plugin, a_parameter_cannot_name_one)
{
    const char *job = given_job("{'name': 'copy', 'plugins': ['${file}'], 'steps': [" APPEND_STEP "]}");

    assert_contains(assert_exit(2, tranche("run", job, "file=fixture.so"))->err,
                    "plugins[0]: a parameter cannot choose a plug-in");
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* What a pattern's first group matches in a text, sorted. */
static const char *names_in(const char *text, const char *pattern)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GPtrArray) names = g_ptr_array_new_null_terminated(1, g_free, TRUE);
    g_autoptr(GMatchInfo) match = NULL;

    for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match); g_match_info_next(match, NULL))
        g_ptr_array_add(names, g_match_info_fetch(match, 1));
    g_ptr_array_sort(names, compare_names);
    return kept(g_strjoinv(" ", (char **)names->pdata), g_free);
}

Test(plugin, the_program_exports_the_functions_of_its_headers_and_no_others)
{
    /* The compiler lists what the headers declare. */
    assert_exit(
        0, program_wait(start("cc", "-fsyntax-only", "-aux-info", "declared", "-I", source_path("include"),
                              given_file("empty.c", "#include <tranche/plugin.h>\n"))));
    const char *declared = names_in(file_text("declared"), "\\*/ extern [^(]*?(\\w+) \\(");
    const Program *nm = assert_exit(0, program_wait(start("nm", "-D", "--defined-only", TRANCHE_BINARY)));

    assert_contains(declared, "chunk_put");
    cr_assert_str_eq(names_in(nm->out, " T (\\w+)$"), declared);
}

static void *find_types(void *done)
{
    g_autoptr(Context) csv = json_pack("{ss}", "type", "csv");

    while (!*(atomic_bool *)done) {
        if (!registry_find(ROLE_WRITER, csv, NULL))
            return done;
    }
    return NULL;
}

Test(plugin, types_are_added_while_other_threads_look)
{
    static WriterType types[200];
    atomic_bool done = false;
    GThread *thread = g_thread_new("finder", find_types, &done);

    for (size_t i = 0; i < G_N_ELEMENTS(types); i++) {
        types[i].item.name = text_of("writer%zu", i);
        cr_assert(registry_add(ROLE_WRITER, &types[i].item, NULL));
    }
    done = true;
    cr_assert_null(g_thread_join(thread));
    cr_assert_not_null(registry_find(ROLE_WRITER, json_of("{'type': 'writer199'}"), NULL));
}

static bool has_ended(int64_t id)
{
    return *sql(
        text_of("SELECT 1 FROM tranche.tranche_execution WHERE stage = 'ended' AND job_execution_id = %s",
                DB_LONG(id)));
}

Test(plugin_workers, one_that_crashes_workers_fails_its_step_while_other_jobs_go_on, .init = broker_up,
     .fini = broker_down)
{
    given_fixture("-O2");
    given_job("{'name': 'slow', 'steps': [{'name': 'wait', 'task': {'type': 'sql', 'sql': 'SELECT "
              "pg_advisory_xact_lock(7)'}}]}");
    const char *bad = given_job(
        "{'name': 'bad', 'plugins': '../fixture.so', 'steps': [{'name': 'die', 'task': {'type': 'crash'}}]}");
    Program *worker = given_worker("--slots", "2");

    sql("SELECT pg_advisory_lock(7)");
    int64_t innocent = submit("slow");

    await_query("SELECT status FROM tranche.batch_step_execution", "STARTED");
    int64_t guilty = submit("bad");
    int crashes = 0;

    /* Later workers know the plug-in only from the stored job. */
    cr_assert_eq(remove(bad), 0);
    while (!has_ended(guilty)) {
        await(!program_running(worker) || has_ended(guilty) || crashes == 3);
        /* By now each of the two is a suspect, and runs alone. */
        if (crashes == 3)
            sql("SELECT pg_advisory_unlock_all()");
        await(!program_running(worker) || has_ended(guilty));
        if (!program_running(worker)) {
            crashes++;
            worker = start_worker("--slots", "2");
        }
    }
    cr_assert_eq(crashes, 10);
    assert_contains(context_string(await_execution(guilty), "exit_message"), "10 workers in a row were lost");
    cr_assert_str_eq(context_string(await_execution(innocent), "status"), "COMPLETED");
    assert_query("SELECT max(takeovers) <= 3 FROM tranche.tranche_step WHERE job_instance_id = 1", "t");
}
