#include "tests/model/checks.h"

#include <inttypes.h>

/* A launch that has ended. The history is still that from before it. */
typedef struct {
    World *world;
    const History *history;
    const Launch *launch;
    const Result *result;
    bool was_empty; /* the table, when it began */
    Rows rows;      /* the table now */
    Rows expected;
} Case;

static const char *row_text(StoredRow row)
{
    return row.delivery ? text_of("line %d of delivery %d, version %d", row.line, row.delivery, row.version)
                        : "no row";
}

static bool check_equal(World *world, const char *fault, const Rows *rows, const Rows *expected)
{
    int id = rows_difference(rows, expected);

    return id < 0 || world_fail(world, "%s: id %d has %s, and should have %s (%d rows for %d)", fault, id,
                                row_text(rows->rows[id]), row_text(expected->rows[id]), rows_count(rows),
                                rows_count(expected));
}

bool check_table(World *world)
{
    g_autofree Rows *rows = g_new(Rows, 1);

    return world_read_table(world, rows) &&
           check_equal(world, "the table changed", rows, &world->history.rows);
}

/* Whether the row that is there now was written by the launch's instance, now or earlier. */
static bool is_own(const Case *c, int id)
{
    return c->rows.rows[id].delivery && (!row_equal(c->rows.rows[id], c->history->rows.rows[id]) ||
                                         c->history->writers[id] == c->result->instance);
}

/* Those of the files that must have been read. An append leaves out one that it has loaded before, unless the
 * table is empty; but if it has taken any of its rows, it must take all. */
static Given files_taken(const Case *c)
{
    const Given *given = &c->launch->given;
    Given taken = {0};

    for (int i = 0; i < given->count; i++) {
        const Content *file = given->files[i];
        bool needed =
            !mode_appends(c->history->mode) || c->was_empty || !history_has_loaded(c->history, file);
        bool has_version = false;

        for (int other = 0; other < given->count; other++)
            has_version |= given->files[other] != file && given->files[other]->delivery == file->delivery;
        for (int at = 0; at < file->count && !has_version; at++)
            needed |= is_own(c, file->lines[at].id);
        if (needed)
            taken.files[taken.count++] = file;
    }
    return taken;
}

static const char *tally_text(Tally tally)
{
    return text_of("%" PRId64 " written, %" PRId64 " skipped, %" PRId64 " inserted, %" PRId64
                   " updated, %" PRId64 " unchanged, %" PRId64 " deleted",
                   tally.written, tally.skipped, tally.inserted, tally.updated, tally.unchanged,
                   tally.deleted);
}

/* A summary counts for the whole instance. */
static bool check_counts(const Case *c, Tally expected)
{
    const Attempt *attempt = history_attempt(c->history, c->result->instance);
    Tally said = c->result->tally;

    if (mode_appends(c->history->mode)) {
        /* What is left out as loaded before is not counted, and a key may reject it instead. */
        expected = (Tally){.skipped = c->history->mode == LOAD_KEYED ? said.skipped : expected.skipped};
        for (int id = 0; id < MAX_ID; id++)
            expected.written += is_own(c, id);
        expected.inserted = expected.written;
    } else if (attempt && attempt->committed.count > 0) {
        /* Which rows were new when they were committed is no longer to be seen. */
        expected.inserted = said.inserted;
        expected.updated = said.updated;
        expected.unchanged = expected.written - said.inserted - said.updated;
    } else if (c->world->partitions > 1 && c->world->way == WAY_PATTERN && !world_stages(c->world)) {
        /* Partitions race for the keys of a file and its copy, and the loser may update the winner's row. */
        expected.unchanged += expected.updated - said.updated;
        expected.updated = said.updated;
    }
    return (memcmp(&said, &expected, sizeof said) == 0 && c->result->read == said.written + said.skipped &&
            said.skipped <= c->history->skip_limit) ||
           world_fail(c->world, "wrong counts: %" PRId64 " read, %s; the model has %s", c->result->read,
                      tally_text(said), tally_text(expected));
}

static bool check_completed(Case *c)
{
    Given taken = files_taken(c);
    Tally tally = model_load(&c->expected, c->history->mode, &taken);

    return check_equal(c->world, "COMPLETED is not true", &c->rows, &c->expected) && check_counts(c, tally);
}

/* Loading would change nothing; or the files were loaded, and someone has taken their rows away. */
static bool check_noop(Case *c)
{
    const Given *given = &c->launch->given;
    bool known = true;

    for (int i = 0; i < given->count; i++)
        known &= history_has_loaded(c->history, given->files[i]) || given->files[i]->count == 0;
    if (!check_equal(c->world, "a NOOP changed the table", &c->rows, &c->expected))
        return false;
    if (!known)
        return world_fail(c->world, "a NOOP for a file that was never loaded");
    Tally tally = model_load(&c->expected, c->history->mode, given);

    if (mode_overwrites(c->history->mode))
        return check_equal(c->world, "a NOOP is not true", &c->rows, &c->expected);
    return !mode_appends(c->history->mode) || !c->was_empty || tally.written == 0 ||
           strstr(c->result->message, "is now empty") ||
           world_fail(c->world, "a NOOP does not say that the table is empty");
}

static bool has_too_many_rejects(Case *c)
{
    /* A key does not reject what the instance itself has committed. */
    for (int id = 0; id < MAX_ID; id++) {
        if (c->history->writers[id] == c->result->instance)
            c->expected.rows[id] = (StoredRow){0};
    }
    Given taken = history_attempt(c->history, c->result->instance) ? c->launch->given : files_taken(c);

    return model_load(&c->expected, c->history->mode, &taken).skipped > c->history->skip_limit;
}

/* It has its reason, and has written at most some good lines of its files. */
static bool check_unfinished(Case *c)
{
    static const Upset CAUSES[] = {
        [RESULT_FAILED] = UPSET_FAIL, [RESULT_STOPPED] = UPSET_STOP, [RESULT_KILLED] = UPSET_KILL};
    bool caused = c->launch->was_upset && c->launch->upset == CAUSES[c->result->kind];

    for (int id = 0; id < MAX_ID && !world_stages(c->world); id++) {
        if ((!c->expected.rows[id].delivery || c->history->mode == LOAD_UPSERT) &&
            given_has_row(&c->launch->given, id, c->rows.rows[id]))
            c->expected.rows[id] = c->rows.rows[id];
    }
    if (!check_equal(c->world, "an unfinished load did harm", &c->rows, &c->expected))
        return false;
    if (!caused && (c->result->kind != RESULT_FAILED || !has_too_many_rejects(c)))
        return world_fail(c->world, "it had no reason not to complete");
    return c->result->kind == RESULT_KILLED ||
           strstr(c->result->message, text_of("`tranche restart %" PRId64 "`", c->result->execution)) ||
           world_fail(c->world, "the message does not say how to go on");
}

bool check_launch(World *world, Launch *launch)
{
    static const char *const NAMES[] = {"completed", "noop", "refused", "failed", "stopped", "killed"};
    History *history = &world->history;
    const Result *result = &launch->result;
    g_autofree Case *c = g_new(Case, 1);

    *c = (Case){world, history, launch, result, rows_count(&history->rows) == 0};
    if (!launch_perform(world, launch))
        return false;
    bool doubt = history_has_doubt(history, launch->path, &launch->given, launch_restarted(world, launch));

    world_trace(world, "    %s: instance %" PRId64 ", execution %" PRId64 ", %s\n%s", NAMES[result->kind],
                result->instance, result->execution, tally_text(result->tally), result->message);
    world_count(world, text_of("result: %s", NAMES[result->kind]));
    world_count(world, doubt ? "launches: may be refused" : "launches: must not be refused");
    if (!world_read_table(world, &c->rows))
        return false;
    c->expected = history->rows;
    if (result->kind == RESULT_COMPLETED)
        check_completed(c);
    else if (result->kind == RESULT_NOOP)
        check_noop(c);
    else if (result->kind != RESULT_REFUSED)
        check_unfinished(c);
    else if (check_equal(world, "a refusal changed the table", &c->rows, &c->expected) && !doubt)
        world_fail(world, "ordinary work was refused");
    history_note_launch(history, launch->path, &launch->given, result, &c->rows);
    return !world->failure;
}
