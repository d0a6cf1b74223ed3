/* Opening the repository of a released version. */
#include "repo/migrate.h"
#include "tests/support/release.h"

TestSuite(upgrade, .init = database_up, .fini = database_down);

/* Today's program may say more. */
static bool includes(const json_t *now, const json_t *before)
{
    bool all = json_typeof(before) == (now ? json_typeof(now) : JSON_NULL) &&
               json_array_size(now) == json_array_size(before);
    const char *key;
    size_t index;
    json_t *member;

    if (!json_is_object(before) && !json_is_array(before))
        return json_equal(now, before);
    json_object_foreach ((json_t *)before, key, member) {
        /* Version 2 counted the rows that were only staged as written. */
        if (strcmp(key, "written") == 0)
            all &= context_long(now, key, 0) + context_long(now, "staged", 0) == json_integer_value(member);
        else
            all &= includes(json_object_get(now, key), member);
    }
    json_array_foreach (before, index, member)
        all &= includes(json_array_get(now, index), member);
    return all;
}

static void assert_shows_the_same(const char *command, const char *argument)
{
    g_auto(GStrv) before = g_strsplit(
        sql(text_of("SELECT output FROM dump.shown WHERE command = '%s %s'", command, argument)), "\n", -1);
    const Program *program = tranche(command, argument, "--json");
    g_auto(GStrv) now = g_strsplit(program->out, "\n", -1);

    cr_assert(before[0] && g_strv_length(now) == g_strv_length(before) + 1, "%s%s", program->out,
              program->err);
    for (size_t i = 0; before[i]; i++) {
        g_autoptr(json_t) earlier = json_loads(before[i], 0, NULL);
        g_autoptr(json_t) later = json_loads(now[i], 0, NULL);

        cr_assert(includes(later, earlier), "%s %s showed\n%s\nand shows\n%s", command, argument, before[i],
                  now[i]);
    }
}

Test(upgrade, history_status_and_rejects_show_what_they_showed)
{
    given_release(2, STAMPS_CHANGED);

    assert_shows_the_same("history", "--limit=1000");
    for_each_load (name, "name ~ '^(sync_2|steps|export|remote|text)'")
        assert_shows_the_same("status", released_execution(*name));
    for_each_load (name, "name ~ '^skips'")
        assert_shows_the_same("rejects", released_execution(*name));
    assert_query("SELECT max(version) FROM tranche.tranche_migration", DB_LONG(migrate_latest()));
}

Test(upgrade, a_half_loaded_file_of_version_1_is_resumed)
{
    given_release(2, STAMPS_KEPT);
    /* Version 1 has the same tables, and routines that cannot simply be replaced. */
    sql("DELETE FROM tranche.tranche_migration WHERE version = 2; DROP FUNCTION tranche.tranche_claim;"
        "CREATE FUNCTION tranche.tranche_claim(p jsonb) RETURNS jsonb LANGUAGE sql AS 'SELECT p'");

    assert_counts(assert_exit(0, launch_again("append_1_failed")), "read=60 written=60 filtered=0 skipped=0");
    assert_loaded("append_1_failed", 60);
}

Test(upgrade, is_refused_while_a_process_uses_the_repository)
{
    given_release(2, STAMPS_CHANGED);
    sql("SELECT tranche.tranche_heartbeat("
        "'{\"worker\": 0, \"name\": \"elder\", \"slots\": 1, \"serves\": true, \"lease_ms\": 600000}')");

    assert_contains(assert_exit(1, tranche("history"))->err, "elder still uses it");
    sql("SELECT pg_advisory_unlock_all()");
    assert_exit(0, tranche("history"));
}

Test(upgrade, keeps_the_schema_and_the_table_prefix)
{
    given_release(2, STAMPS_CHANGED);

    assert_exit(3, launch_again("prefixed_completed"));
    assert_exit(0, launch_again("prefixed_failed"));
    assert_loaded("prefixed_failed", 60);
    assert_query("SELECT max(version) FROM tranche.tranche_migration", "2");
}
