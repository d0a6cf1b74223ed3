/* Tranche beside the real Spring Batch: peers/spring/common/Neighbour.java. */
#include "tests/support/program.h"

#define spring(version, ...)                                                                                 \
    assert_exit(0, program_wait(start(source_path("scripts/spring"), version, "Neighbour", __VA_ARGS__)))->out

/* The same parameters in our spelling and in Spring's: one of every type. */
#define OURS                                                                                                 \
    "day=2026-01-31", "at=2026-01-31T10:15", "time=10:15:30.5", "rate=1e7", "n=007", "flag=true",            \
        "city=Ulm", "chunk=2"
#define SPRINGS                                                                                              \
    "day=2026-01-31,java.time.LocalDate at=2026-01-31T10:15:00,java.time.LocalDateTime "                     \
    "time=10:15:30.5,java.time.LocalTime rate=1e7,java.lang.Double n=7,java.lang.Long "                      \
    "flag=true,java.lang.Boolean city=Ulm"
#define DECLARED                                                                                             \
    "'parameters': {'day': {'type': 'date'}, 'at': {'type': 'datetime'}, 'time': {'type': 'time'}, "         \
    "'rate': {'type': 'double'}, 'n': {'type': 'long'}, 'flag': {'type': 'bool'}, 'city': {}, "              \
    "'chunk': {'type': 'long', 'identifying': false}}"
#define ONE_TASK "'steps': [{'name': 'work', 'task': {'type': 'sql', 'sql': 'SELECT 1'}}]"

static const char *shape_of(const char *schema)
{
    return sql(text_of(
        "SET search_path = %s; SELECT * FROM ("
        "SELECT concat_ws(' ', table_name, ordinal_position, column_name, data_type, "
        "character_maximum_length, is_nullable) "
        "FROM information_schema.columns WHERE table_schema = current_schema AND table_name ~ "
        "'^(batch|app)_' UNION ALL "
        "SELECT concat_ws(' ', conname, pg_get_constraintdef(oid)) FROM pg_constraint "
        "WHERE connamespace = current_schema::regnamespace AND conrelid::regclass::text ~ '^(batch|app)_' "
        "UNION ALL "
        "SELECT concat_ws(' ', sequencename, start_value, increment_by, max_value, cycle) FROM pg_sequences "
        "WHERE schemaname = current_schema AND sequencename ~ '^(batch|app)_') AS facts ORDER BY 1",
        schema));
}

static void given_our_history(void)
{
    const char *job = given_job(
        "{'name': 'ours', " DECLARED ", 'steps': ["
        "{'name': 'pick', 'task': {'type': 'sql', 'export': true, 'sql': 'SELECT 42 AS answer, NULL AS "
        "nothing, repeat(`x`, 3000) AS wide'}},"
        "{'name': 'load', 'read': {'type': 'csv', 'path': '../in.csv'}, 'write': {'type': 'table', 'table': "
        "'public.trees'},"
        " 'partitions': 2, 'skip': {'limit': 1}},"
        "{'name': 'dump', 'read': {'type': 'query', 'table': 'public.trees', 'key': 'id'}, 'partitions': 2,"
        " 'write': [{'type': 'csv', 'path': '../out.csv'}, {'type': 'jsonl', 'path': '../out.jsonl'}]},"
        "{'name': 'last', 'task': {'type': 'sql', 'sql': 'SELECT 1 / (CAST(:nothing AS text) IS "
        "NULL)::integer'}}]}");

    sql("CREATE TABLE public.trees (id integer PRIMARY KEY, name text CHECK (name <> 'weed'))");
    given_file("in.csv", "id,name\n1,ash\n2,birch\n3,weed\n4,elm\n5,fir\n");
    assert_exit(0, tranche("run", job, OURS));
}

static void assert_ours_was_read(const char *listing)
{
    assert_contains(
        listing,
        "ours instance 1 execution 1 COMPLETED {at=2026-01-31T10:15:00,java.time.LocalDateTime,true, "
        "chunk=2,java.lang.Long,false, city=Ulm,java.lang.String,true, ");
    assert_contains(listing, "rate=1.0E7,java.lang.Double,true, time=10:15:30.5,java.time.LocalTime,true} {");
    assert_contains(listing, "answer=42, ");
    assert_contains(listing, text_of("wide=%s}", (char *)kept(g_strnfill(3000, 'x'), g_free)));
    assert_contains(listing, "  load COMPLETED WITH SKIPS read=5 written=4 skipped=1 {");
    assert_contains(listing, "  load:partition1 COMPLETED");
    assert_contains(listing, "  dump COMPLETED read=4 written=4 skipped=0 {");
    assert_contains(listing, "done=true");
}

TestSuite(spring, .init = database_up, .fini = database_down);

Test(spring, version_5_reads_our_history)
{
    given_our_history();
    assert_ours_was_read(spring("5", "tranche.BATCH_", "json", "list"));
}

Test(spring, version_6_reads_our_history_and_refuses_what_we_completed)
{
    given_our_history();
    const char *out = spring("6", "tranche.BATCH_", "json", "list", text_of("complete ours %s", SPRINGS),
                             "complete theirs");

    assert_ours_was_read(out);
    assert_contains(out, "ours: JobInstanceAlreadyCompleteException\ntheirs: COMPLETED\n");
}

/* Leaves executions 1 (completed), 2 (failed) and 3 (running) in the schema `public`. */
static void given_springs_history(const char *version, const char *prefix)
{
    cr_assert_str_eq(spring(version, prefix, "default", "create", text_of("complete done %s", SPRINGS),
                            "fail failed", "die busy"),
                     "done: COMPLETED\nfailed: FAILED\n");
    given_job("{'name': 'done', " DECLARED ", " ONE_TASK "}");
    given_job("{'name': 'failed', " ONE_TASK "}");
    given_job("{'name': 'busy', " ONE_TASK "}");
    g_setenv("TRANCHE_TABLE_PREFIX", prefix, TRUE);
}

static void assert_adopted(const char *prefix)
{
    const char *rows = text_of(
        "SELECT md5(e::text) FROM public.%sjob_execution AS e WHERE job_execution_id <= 3 UNION ALL "
        "SELECT md5(s::text) FROM public.%sstep_execution AS s WHERE job_execution_id <= 3 ORDER BY 1",
        prefix, prefix);
    const char *indexes = "SELECT count(*) FROM pg_index WHERE indexrelid::regclass::text ~ "
                          "'^(batch|app)_.*_by_' AND indisvalid";
    const char *before = sql(rows);
    const char *shape = shape_of("public");
    const char *refusal = assert_exit(2, tranche("history"))->err;

    assert_contains(refusal,
                    "schema \"public\" holds Spring Batch's tables; set TRANCHE_SCHEMA=public to share them");
    g_setenv("TRANCHE_SCHEMA", "public", TRUE);
    cr_assert(g_regex_match_simple("3 +busy +STARTED.*2 +failed +FAILED.*1 +done +COMPLETED +0 +7 .*city=Ulm",
                                   assert_exit(0, tranche("history"))->out, G_REGEX_DOTALL, 0));
    assert_exit(3, tranche("run", "done", OURS));
    assert_contains(assert_exit(1, tranche("run", "failed"))->err, "left unfinished by a Spring application");
    assert_contains(assert_exit(4, tranche("run", "busy"))->err, "execution 3 of a Spring application");
    assert_contains(assert_exit(0, tranche("recover"))->out, "No execution needs recovery");
    assert_exit(0, tranche("run", "done", OURS, "--again"));
    cr_assert_str_eq(shape_of("public"), shape);
    assert_query(indexes, "0");

    /* A concurrent build waits for a writer without keeping others from writing. */
    sql(text_of("BEGIN; LOCK public.%sjob_execution IN ROW EXCLUSIVE MODE", prefix));
    Program *migration = start_tranche("migrate");

    await_query("SELECT FROM pg_stat_clear_snapshot(); "
                "SELECT phase FROM pg_stat_progress_create_index WHERE datname = current_database()",
                "waiting for writers before build");
    assert_exit(0, tranche("run", "busy", "--next"));
    sql("COMMIT");
    assert_exit(0, program_wait(migration));
    assert_query(indexes, "4");
    assert_query(rows, before);
}

Test(spring, we_adopt_the_repository_of_version_5_and_follow_its_upgrade)
{
    given_springs_history("5", "APP_");
    assert_adopted("app_");
    sql("ALTER SEQUENCE public.app_job_seq RENAME TO app_job_instance_seq");
    assert_exit(0, tranche("run", "busy", "--next"));
}

Test(spring, version_5_refuses_what_we_completed_in_its_tables)
{
    cr_assert_str_empty(spring("5", "BATCH_", "json", "create"));
    g_setenv("TRANCHE_SCHEMA", "public", TRUE);
    given_job("{'name': 'ours', " DECLARED ", " ONE_TASK "}");
    assert_exit(0, tranche("run", "ours", OURS));

    cr_assert_str_eq(spring("5", "BATCH_", "json", text_of("complete ours %s", SPRINGS)),
                     "ours: JobInstanceAlreadyCompleteException\n");
    assert_exit(3, tranche("run", "ours", OURS));
    /* The first release stored version 6's key there. */
    sql("UPDATE batch_job_instance SET job_key = (SELECT base_key FROM tranche_instance)");
    assert_exit(3, tranche("run", "ours", OURS));
}

Test(spring, we_adopt_the_repository_of_version_6_whose_tables_are_like_ours)
{
    given_springs_history("6", "BATCH_");
    assert_exit(0, tranche("migrate", "--schema", "apart"));
    cr_assert_str_eq(shape_of("apart"), shape_of("public"));
    assert_adopted("batch_");
}

Test(spring, the_tables_of_version_4_are_refused)
{
    sql("CREATE TABLE public.batch_job_instance (); CREATE TABLE public.batch_job_execution_params (type_cd "
        "text)");
    assert_contains(assert_exit(2, tranche("history", "--schema", "public"))->err, "Spring Batch 4 or older");
}
