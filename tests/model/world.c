#include "tests/model/world.h"

#include "tests/support/servers.h"

#include <signal.h>

int draw(World *world, int least, int most)
{
    return g_rand_int_range(world->chance, least, most + 1);
}

bool draw_percent(World *world, int percent)
{
    return draw(world, 1, 100) <= percent;
}

void world_trace(World *world, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    g_string_append_vprintf(world->trace, format, args);
    va_end(args);
    g_string_append_c(world->trace, '\n');
}

void world_count(World *world, const char *figure)
{
    int *count = g_tree_lookup(world->figures, figure);

    if (!count)
        g_tree_insert(world->figures, (void *)figure, count = kept(g_new0(int, 1), g_free));
    ++*count;
}

bool world_fail(World *world, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    if (!world->failure)
        world->failure = kept(g_strdup_vprintf(format, args), g_free);
    va_end(args);
    return false;
}

const char *world_binary(void)
{
    return g_getenv("TRANCHE_TEST_BINARY") ? g_getenv("TRANCHE_TEST_BINARY") : TRANCHE_BINARY;
}

const char *world_table(const World *world)
{
    return text_of("%s_%d", world->name, world->table_number);
}

const char *world_job(const World *world)
{
    return text_of("%s/jobs/%s.json", world->name, world->name);
}

bool world_stages(const World *world)
{
    return world->atomic || world->history.mode == LOAD_REPLACE || world->history.mode == LOAD_SYNC;
}

/* Each tenth line passes a barrier. It is a constraint, since a trigger would change how the table is loaded,
 * and a staging table would not have it. */
void world_create_table(World *world)
{
    sql(text_of(
        "CREATE %s TABLE %s (id int %s, delivery int, line int, version int, amount int, CHECK ("
        "line %% 10 <> 0 OR pg_advisory_xact_lock_shared(abs(hashtext('line ' || line))) IS NOT NULL))",
        world->unlogged ? "UNLOGGED" : "", world_table(world),
        mode_has_key(world->history.mode) ? "PRIMARY KEY" : ""));
}

void world_write_job(World *world)
{
    static const char *const MODES[] = {"append", "append", "append", "upsert", "ignore", "replace", "sync"};
    LoadMode mode = world->history.mode;
    const char *manner = mode == LOAD_REPLACE || mode == LOAD_SYNC ? ", 'allow_empty': true"
                         : world->atomic                           ? ", 'atomic': true"
                                                                   : "";
    const json_t *job = json_of(
        text_of("{'name': '%s', 'parameters': {'file': {'type': 'file'}}, %s 'steps': [{'name': 'load%d',"
                " 'chunk': %d, 'partitions': %d, 'skip': {'limit': %d}, 'read': {'type': 'csv', 'path': "
                "'${file}'}, 'write': {'type': 'table', 'table': '%s', 'mode': '%s' %s}}]}",
                world->name,
                world->way == WAY_INBOX ? "'triggers': [{'type': 'directory', 'path': '../inbox'}]," : "",
                world->step_number, world->chunk, world->partitions, world->history.skip_limit,
                world_table(world), MODES[mode], manner));

    /* A worker would notice the change by itself, but not at a known time. */
    world_end_worker(world, SIGTERM);
    given_file(world_job(world), kept(json_format(job), g_free));
}

World *world_open(guint32 seed, GTree *figures)
{
    static const Way WAYS[] = {WAY_RUN, WAY_PATTERN, WAY_INBOX, WAY_RUN, WAY_PATTERN};
    static const char *const WAY_NAMES[] = {"run", "pattern", "inbox"};
    static const char *const MODE_NAMES[] = {"append", "append with a key", "atomic", "upsert",
                                             "ignore", "replace",           "sync"};
    static const int SKIP_LIMITS[] = {0, 0, 2, 1000};
    World *world = g_new0(World, 1);
    LoadMode mode = seed % LOAD_MODES;

    world->chance = g_rand_new_with_seed(seed);
    world->name = text_of("s%u", seed);
    world->way = WAYS[seed % G_N_ELEMENTS(WAYS)];
    world->unlogged = draw_percent(world, 30);
    world->atomic = mode == LOAD_ATOMIC || (mode != LOAD_APPEND && draw_percent(world, 15));
    world->partitions = draw_percent(world, 35) ? 3 : 1;
    world->chunk = draw(world, 15, 45);
    world->files = g_array_new(FALSE, FALSE, sizeof(SentFile));
    world->trace = g_string_new(NULL);
    world->figures = figures;
    history_init(&world->history, mode, SKIP_LIMITS[draw(world, 0, 3)]);

    world_trace(world, "seed %u: %s, %s, %s, atomic %d, partitions %d, chunk %d, skip limit %d", seed,
                MODE_NAMES[mode], WAY_NAMES[world->way], world->unlogged ? "unlogged" : "logged",
                world->atomic, world->partitions, world->chunk, world->history.skip_limit);
    world_count(world, text_of("mode: %s", MODE_NAMES[mode]));
    world_count(world, text_of("way: %s", WAY_NAMES[world->way]));
    cr_assert_eq(g_mkdir_with_parents(text_of("%s/inbox", world->name), 0755), 0);
    g_setenv("TRANCHE_JOBS", text_of("%s/jobs", world->name), TRUE);
    world_create_table(world);
    world_write_job(world);
    return world;
}

void world_close(World *world)
{
    world_end_worker(world, SIGTERM);
    history_clear(&world->history);
    g_array_unref(world->files);
    g_string_free(world->trace, TRUE);
    g_rand_free(world->chance);
    g_free(world);
}

bool world_read_table(World *world, Rows *rows)
{
    g_autoptr(PGresult) result =
        PQexec(db_conn(test_db()), text_of("SELECT id, delivery, line, version FROM %s", world_table(world)));

    cr_assert_eq(PQresultStatus(result), PGRES_TUPLES_OK, "%s", PQresultErrorMessage(result));
    memset(rows, 0, sizeof *rows);
    for (int i = 0; i < PQntuples(result); i++) {
        int values[4];

        for (int column = 0; column < 4; column++)
            values[column] = (int)g_ascii_strtoll(PQgetvalue(result, i, column), NULL, 10);
        if (rows->rows[values[0]].delivery)
            return world_fail(world, "doubled: line %d of delivery %d", values[2], values[1]);
        rows->rows[values[0]] = (StoredRow){values[1], values[2], values[3]};
    }
    return true;
}

void world_start_worker(World *world)
{
    if (world->worker)
        return;
    /* Kafka is to give up a worker that was killed soon. */
    given_file("kafka.properties", "session.timeout.ms=1000\nheartbeat.interval.ms=200\n");
    world->worker = start(world_binary(), "worker", "--data", ".", "--kafka-config", "kafka.properties");
}

void world_end_worker(World *world, int signal)
{
    if (world->worker)
        program_wait(program_signal(g_steal_pointer(&world->worker), signal));
}

void world_crash(World *world)
{
    const char *database = text_of("%s", g_getenv("TRANCHE_DB"));

    server_crash(SERVER_POSTGRES);
    server_start(SERVER_POSTGRES);
    g_setenv("TRANCHE_DB", database, TRUE);
    /* Only a statement finds out that the test's connection is gone. */
    PQclear(PQexec(db_conn(test_db()), "SELECT"));
    if (world->unlogged)
        history_note_emptied(&world->history, true);
}
