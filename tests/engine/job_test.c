#include "engine/job/job.h"
#include "engine/job/route.h"
#include "tests/support/program.h"

#define TASK "'task': {'type': 'sql', 'sql': 'SELECT 1'}"
#define LOAD "'read': {'type': 'csv', 'path': 'a.csv'}, 'write': {'type': 'table', 'table': 't'}"

TestSuite(job, .init = folder_up, .fini = folder_down);

static const char *refusal_of(const char *steps)
{
    g_autoptr(Error) error = NULL;
    g_autoptr(Job) job = job_new(json_of(text_of("{'name': 'j', 'steps': [%s]}", steps)), NULL, "/", &error);

    cr_assert(!job && error_is(error, ERROR_USAGE), "accepted: %s", steps);
    return text_of("%s", error->message);
}

Test(job, mistakes_are_refused_with_their_place)
{
    static const char *const cases[][2] = {
        {"{'name': 'a', " LOAD ", 'chunks': 5}", "steps[0].chunks: unknown key; did you mean \"chunk\"?"},
        {"{'name': 'a', " LOAD ", 'skip': {'limt': 5}}",
         "steps[0].skip.limt: unknown key; did you mean \"limit\"?"},
        {"{'name': 'a', " LOAD ", 'chunk': 'many'}",
         "steps[0].chunk: must be a whole number from 0 or auto, not many"},
        {"{'name': 'a', " LOAD ", 'partitions': 10001}", "steps[0].partitions: must be from 1 to 10000"},
        {"{'name': 'a', " LOAD ", 'skip': {'on': 'typos'}}",
         "steps[0].skip.on: \"typos\" is not parse, process, conversion, database or a SQLSTATE"},
        {"{'name': 'a', " LOAD ", " TASK "}",
         "steps[0]: a step has either \"read\" and \"write\", or \"task\", or \"decide\", or \"parallel\""},
        {"{'name': 'a', " TASK "}, {'name': 'a', " TASK "}", "steps[1]: there already is a step named \"a\""},
        {"{'name': 'a:b', " TASK "}",
         "steps[0]: a name has 1 to 80 characters, no \":\", and no \"$\" at its start"},
        {"{'name': 'a', " TASK ", 'on': {'*': 'alret'}}, {'name': 'alert', " TASK "}",
         "steps[0].on.*: \"alret\" names no step of this job; did you mean \"alert\"?"},
        {"{'name': 'a', " TASK "}, {'name': 'b', " TASK ", 'on': {'*': 'a'}}",
         "steps[0]: from step \"a\" the flow can never end; give its loop a rule that leaves it"},
        {"{'name': 'p', 'parallel': [{'name': 'a', " TASK ", 'on': {'*': '$stop:a'}}]}",
         "steps[0].parallel[0][0].on.*: a parallel branch cannot stop the job"},
        {"{'name': 'a', " LOAD ", 'skip': {'limit': 1}, 'on': {'COMPLETED': '$end'}}",
         "steps[0].on: no rule matches COMPLETED WITH SKIPS, so the job would fail after the step succeeded; "
         "add "
         "\"COMPLETED*\""},
        {"", "steps: must be a list of at least one step"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        cr_expect_str_eq(refusal_of(cases[i][0]), cases[i][1]);
    assert_contains(refusal_of("{'name': 'a', 'task': {'type': 'sqll'}}"),
                    "steps[0].task: there is no task \"sqll\"; did you mean \"sql\"?");
}

Test(job, file_errors_name_the_file_and_the_line)
{
    g_autoptr(Error) error = NULL;

    cr_assert_null(job_load(given_file("j.json", "{\n\"name\": \"j\",\n}"), &error));
    assert_contains(error->message, "j.json: line 3, column 1: not valid JSON");
}

Test(job, file_may_start_with_a_byte_order_mark)
{
    g_autoptr(Job) job = job_load(
        given_file("j.json",
                   "\xEF\xBB\xBF{\"name\": \"j\", \"steps\": [{\"name\": \"a\", \"decide\": \"SELECT 1\"}]}"),
        NULL);

    cr_assert_str_eq(job->name, "j");
}

Test(job, most_specific_pattern_wins_whatever_the_order)
{
    const Step step = {.settings =
                           json_of("{'on': {'*': 'any', 'COMP*': 'prefix', 'COMPLETED*': 'longer', "
                                   "'*WITH*': 'two stars', 'FAILE?': 'one wild', 'FAILED': 'exact'}}")};

    cr_assert_str_eq(route_match(&step, "FAILED"), "exact");
    cr_assert_str_eq(route_match(&step, "FAILES"), "one wild");
    cr_assert_str_eq(route_match(&step, "COMPLETED WITH SKIPS"), "two stars");
    cr_assert_str_eq(route_match(&step, "COMPLETED"), "longer");
    cr_assert_str_eq(route_match(&step, "COMPACT"), "prefix");
    cr_assert_str_eq(route_match(&step, "NOOP"), "any");
}
