#include "tests/model/advice.h"

#include "tests/model/checks.h"
#include "tests/model/sender.h"

#include <inttypes.h>

/* One launch can meet an older load, an edited job, a lost table and repeated records. */
#define MOST_QUESTIONS 4

/* Whether the message has a command "`tranche COMMAND ID FLAGS`" whose flags start so. It becomes `next`. */
static bool offers(const Launch *asked, const char *command, const char *flags, Launch *next)
{
    g_autoptr(GRegex) regex =
        g_regex_new(text_of("`tranche %s (\\d+) ?(%s[^`]*)`", command, flags), 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;

    if (!g_regex_match(regex, asked->result.message, 0, &match))
        return false;
    next->restart = g_ascii_strtoll(kept(g_match_info_fetch(match, 1), g_free), NULL, 10);
    next->flags = kept(g_match_info_fetch(match, 2), g_free);
    return true;
}

static void abandon(World *world, int64_t execution)
{
    Attempt *attempt = launch_restarted(world, &(Launch){.restart = execution});

    world_trace(world, "    tranche abandon %" PRId64, execution);
    assert_exit(0, start(world_binary(), "abandon", DB_LONG(execution)));
    history_note_abandoned(&world->history, attempt);
}

/* Deletes the rows that an instance has appended or, given deliveries, the rows of those that it has not.
 * Nobody could tell that some rows are gone from a table that has others, so whoever deletes those of another
 * unfinished load gives that load up. */
static void delete_rows(World *world, int64_t instance, const Given *deliveries)
{
    History *history = &world->history;
    g_autoptr(GString) ids = g_string_new("-1");
    bool touched[MAX_DELIVERIES] = {0};

    for (int id = 0; id < MAX_ID && mode_appends(history->mode); id++) {
        StoredRow *row = &history->rows.rows[id];
        bool own = history->writers[id] == instance;

        if (row->delivery && (deliveries ? !own && given_has_delivery(deliveries, row->delivery) : own)) {
            g_string_append_printf(ids, ",%d", id);
            touched[row->delivery] = true;
            *row = (StoredRow){0};
        }
    }
    world_trace(
        world, "    %s rows are deleted",
        sql(text_of("WITH gone AS (DELETE FROM %s WHERE id IN (%s) RETURNING 1) SELECT count(*) FROM gone",
                    world_table(world), ids->str)));
    for (guint i = history->attempts->len; i-- > 0;) {
        const Attempt *other = history->attempts->pdata[i];
        bool rests_on_them = false;

        for (int file = 0; file < other->committed.count; file++)
            rests_on_them |= touched[other->committed.files[file]->delivery];
        if (rests_on_them && other->instance != instance)
            abandon(world, other->execution);
    }
}

/* `next` has --from-start. */
static const char *answer_checkpoint(World *world, const Launch *asked, Launch *next)
{
    Attempt *attempt = history_attempt(&world->history, asked->result.instance);

    if (!attempt->emptied && draw_percent(world, 70) && offers(asked, "restart", "--resume", next))
        return "--resume";
    if (strstr(asked->result.message, "Put them back") && world->way == WAY_RUN &&
        attempt->committed.count > 0 && draw_percent(world, 50)) {
        sender_put(world, strrchr(asked->path, '/') + 1, attempt->committed.files[0]);
        next->flags = asked->flags;
        return "put the file back";
    }
    delete_rows(world, attempt->instance, NULL);
    attempt->committed.count = 0;
    return "--from-start";
}

/* `next` has the first answer that is offered. */
static const char *answer_repeats(World *world, const Launch *asked, Launch *next)
{
    if (strstr(next->flags, "skip") && history_is_intact(&world->history, &asked->given) &&
        draw_percent(world, 80))
        return next->flags;
    if (!strstr(asked->result.message, "--duplicates load`"))
        return NULL;
    sender_remove_copies(world);
    delete_rows(world, asked->result.instance, &asked->given);
    return next->flags = "--duplicates load";
}

/* Does what comes before the next launch, and returns the name of the answer; NULL if there is none. */
static const char *answer(World *world, const Launch *asked, Launch *next)
{
    const char *message = asked->result.message;
    /* A file that is dropped into an inbox takes no flags. */
    bool takes_flags = world->way != WAY_INBOX || asked->restart;

    *next = (Launch){asked->path,
                     asked->restart && asked->result.instance ? asked->result.execution : asked->restart};
    if (offers(asked, "restart", "--from-start", next))
        return answer_checkpoint(world, asked, next);
    if (offers(asked, "restart", "--duplicates", next))
        return answer_repeats(world, asked, next);
    if (strstr(message, "Move one of them away")) {
        sender_remove_copies(world);
        return "move a file away";
    }
    if ((!takes_flags || draw_percent(world, 30)) && offers(asked, "abandon", "", next)) {
        abandon(world, next->restart);
        next->path = NULL;
        return "abandon";
    }
    if (!strstr(message, "pass --again") || !takes_flags)
        return NULL;
    if (mode_appends(world->history.mode))
        sender_remove_copies(world);
    return next->flags = "--again";
}

bool advice_is_due(const World *world, const Launch *launch)
{
    return launch->result.kind == RESULT_REFUSED ||
           (launch->result.kind == RESULT_NOOP && world->way != WAY_INBOX && !launch->restart &&
            rows_count(&world->history.rows) == 0 && launch->given.files[0]->count > 0);
}

void advice_follow(World *world, const Launch *asked)
{
    Launch last = *asked;

    for (int questions = 0; questions < MOST_QUESTIONS; questions++) {
        Launch next;
        const char *name = answer(world, &last, &next);

        if (!name) {
            world_fail(world, "the message has no advice that can be followed");
            return;
        }
        world_count(world, text_of("advice: %s", name));
        if (!next.path || !check_launch(world, &next) || !advice_is_due(world, &next))
            return;
        last = next;
    }
    world_fail(world, "the advice leads from one refusal to the next");
}
