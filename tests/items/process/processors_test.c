#include "tests/support/program.h"

TestSuite(processors, .init = database_up, .fini = database_down);

/* Runs processors between in.csv and out.csv. `reader` is further settings, each followed by a comma. */
static Program *run_with(const char *reader, const char *processors, const char *input)
{
    static int runs;

    given_file("jobs/in.csv", input);
    const char *job = given_job(
        text_of("{'name': 'job-%d', 'parameters': {'tag': {'type': 'string'}}, 'steps': [{'name': 'only',"
                " 'read': {%s 'type': 'csv', 'path': 'in.csv', 'header': true}, 'process': [%s],"
                " 'write': {'type': 'csv', 'path': 'out.csv'}, 'skip': {'limit': 100}}]}",
                ++runs, reader, processors));

    return tranche("run", job, "tag=blue", "--json");
}

static const char *processed(const char *processors, const char *input)
{
    assert_exit(0, run_with("", processors, input));
    return file_text("jobs/out.csv");
}

Test(processors, each_condition_of_a_filter)
{
    static const char *const cases[][2] = {
        {"'when': 'blank'", "4\n5\n6\n"},
        {"'when': 'null'", "2\n3\n4\n5\n6\n"},
        {"'unless': 'equals', 'value': [0.1, '-3', null]", "1\n4\n5\n"},
        {"'unless': 'matches', 'pattern': '\\\\d+'", "6\n"},
        {"'when': 'below', 'value': 0.1", "1\n2\n3\n4\n6\n"},
        {"'unless': 'above', 'value': 9007199254740992", "6\n"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const char *list =
            text_of("{'type': 'filter', 'field': 'V', %s}, {'type': 'drop', 'except': 'id'}", cases[i][0]);

        cr_assert_str_eq(processed(list, "id,v\n1,\n2,\"\"\n3, \u00a0\n4,0.1\n5,-3\n6,9007199254740993\n"),
                         text_of("id\n%s", cases[i][1]), "%s", cases[i][0]);
    }
}

Test(processors, text_is_changed_by_the_rules_of_unicode)
{
    cr_assert_str_eq(
        processed("{'type': 'trim'}, {'type': 'upper', 'fields': 'a'}, {'type': 'lower', 'fields': 'b'}",
                  "a,b\n\u00a0straße\u3000,ΟΔΟΣ\n `az{ ,@AZ[\n,\"\"\n"),
        "a,b\nSTRASSE,οδος\n`AZ{,@az[\n,\"\"\n");
}

Test(processors, replace_takes_text_as_text_and_patterns_as_patterns)
{
    cr_assert_str_eq(
        processed("{'type': 'replace', 'fields': 'a', 'find': '..', 'with': '\\\\1'},"
                  "{'type': 'replace', 'fields': 'b', 'pattern': '(.)-(.)', 'with': '\\\\2\\\\1'}",
                  "a,b\nx..y.....,é-a b-c\nplain,\n"),
        "a,b\nx\\1y\\1\\1.,aé cb\nplain,\n");
}

Test(processors, fields_are_filled_renamed_dropped_and_added)
{
    const char *out =
        processed("{'type': 'default', 'fields': 'a', 'value': 0},"
                  "{'type': 'default', 'fields': 'b', 'value': 'none', 'when': 'null'},"
                  "{'type': 'rename', 'fields': {'a': 'b', 'b': 'a'}}, {'type': 'drop', 'fields': 'c'},"
                  "{'type': 'set', 'field': 'c', 'value': 'is ${tag}'},"
                  "{'type': 'set', 'field': 'line', 'from': 'line'},"
                  "{'type': 'set', 'field': 'job', 'from': 'instance_id'},"
                  "{'type': 'set', 'field': 'file', 'from': 'source'},"
                  "{'type': 'replace', 'fields': 'file', 'pattern': '.*/', 'with': ''}",
                  "a,b,c\n ,\"\",\"two\nlines\"\n7,,x\n");

    cr_assert_str_eq(out, "b,a,c,line,job,file\n0,\"\",is blue,2,1,in.csv\n7,none,is blue,4,1,in.csv\n");
}

Test(processors, validate_rejects_with_the_rule_that_was_broken)
{
    const Program *run = run_with(
        "'decimal': ',', 'date_format': '%d.%m.%Y',",
        "{'type': 'validate', 'fields': 'code', 'required': true, 'pattern': '[a-zé]+', 'max_length': 2},"
        "{'type': 'validate', 'fields': 'size', 'one_of': ['S', 'L']},"
        "{'type': 'validate', 'fields': 'price', 'min': 0, 'max': 9.5},"
        "{'type': 'validate', 'fields': 'day', 'min': '2026-02-01'}",
        "code;size;price;day\néé;S;9,5;01.02.2026\nb;;;\n"
        ";S;1;\na1;S;1;\nabc;S;1;\na;M;1;\na;S;9,51;\na;S;much;\na;S;1;31.01.2026\na;S;1;30.02.2026\n");

    assert_counts(assert_exit(0, (Program *)run), "read=10 written=2 filtered=0 skipped=8");
    const char *rejects = assert_exit(0, tranche("rejects", "1", "--json"))->out;
    static const char *const reasons[] = {"a value is required",
                                          "does not match [a-zé]+",
                                          "has more characters than 2",
                                          "is not one of",
                                          "is above the maximum of 9.5",
                                          "is not a number",
                                          "is below the minimum of 2026-02-01",
                                          "is not a date in the form %d.%m.%Y"};

    for (size_t i = 0; i < G_N_ELEMENTS(reasons); i++)
        assert_contains(rejects, reasons[i]);
}

Test(processors, a_wrong_definition_is_refused_before_anything_is_written)
{
    static const char *const cases[][2] = {
        {"{'type': 'upper', 'fields': 'z'}", "field \"z\" is not among: a, b"},
        {"{'type': 'filter', 'field': 'a'}", "give either \"when\" or \"unless\""},
        {"{'type': 'filter', 'field': 'a', 'when': 'equals'}", "\"equals\" needs a \"value\""},
        {"{'type': 'validate', 'fields': 'a', 'pattern': '('}", "regular expression"},
        {"{'type': 'validate', 'fields': 'a', 'min': 'low'}", "min: a limit is a number"},
        {"{'type': 'rename', 'fields': {'a': 'b'}}", "two fields would be named \"b\""},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_contains(assert_exit(2, run_with("", cases[i][0], "a,b\n1,2\n"))->err, cases[i][1]);
    cr_assert(!g_file_test("jobs/out.csv", G_FILE_TEST_EXISTS));
}
