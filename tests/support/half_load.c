#include "tests/support/half_load.h"

void half_load_up(void)
{
    database_up();
    given_rows(200);
    sql("CREATE TABLE rows (id int, name varchar(20), CONSTRAINT picky CHECK (id <> 101))");
}

void half_load_mend(void)
{
    sql("ALTER TABLE rows DROP CONSTRAINT picky");
}

const char *assert_refusal(Program *run, const char *reason)
{
    const json_t *summary = program_json(assert_exit(2, run));

    cr_assert_str_eq(context_string(summary, "status"), "FAILED");
    cr_assert_str_eq(context_string(summary, "exit_code"), "REFUSED", "%s", run->err);
    assert_contains(context_string(summary, "exit_message"), reason);
    return context_string(summary, "exit_message");
}

Program *follow_advice(const char *message, const char *flag)
{
    g_autoptr(GRegex) command = g_regex_new(text_of("`tranche restart (\\d+) %s`", flag), 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;

    cr_assert(g_regex_match(command, message, 0, &match), "no %s in: %s", flag, message);
    return tranche("restart", kept(g_match_info_fetch(match, 1), g_free),
                   g_strdelimit(kept(g_strdup(flag), g_free), " ", '='), "--json");
}
