#include "tests/model/actions.h"

#include "tests/model/advice.h"
#include "tests/model/checks.h"
#include "tests/model/sender.h"

/* The launch of the action that was taken last, if it was one. */
static Launch last_launch;

static bool is_restartable(World *world, const Attempt *attempt)
{
    if (world->way != WAY_INBOX)
        return sender_files_at(world, attempt->path).count > 0;
    const Content *copy = attempt->given.files[0];
    const Delivery *delivery = &world->deliveries[copy->delivery];

    /* The inbox's copy may be from before a repair: see sender.c. */
    return !delivery->renamed || content_keeps(delivery->latest, copy, TELLING_LINES);
}

static bool launch_as(World *world, const Attempt *restarted, Upset upset)
{
    last_launch = restarted ? (Launch){restarted->path, restarted->execution, .upset = upset}
                            : (Launch){sender_draw_path(world), .upset = upset};
    check_launch(world, &last_launch);
    if (last_launch.was_upset)
        world_count(world, "launches: upset midway");
    return true;
}

static const Attempt *draw_attempt(World *world)
{
    const GPtrArray *attempts = world->history.attempts;
    const Attempt *attempt = attempts->len ? attempts->pdata[draw(world, 0, (int)attempts->len - 1)] : NULL;

    return attempt && is_restartable(world, attempt) ? attempt : NULL;
}

static bool launch(World *world)
{
    return launch_as(world, NULL, UPSET_NONE);
}

/* As the message of a failure advises. */
static bool restart(World *world)
{
    const Attempt *attempt = draw_attempt(world);

    return attempt && launch_as(world, attempt, UPSET_NONE);
}

/* Only a launch that has something to load can be upset. */
static bool launch_upset(World *world, Upset upset)
{
    const SentFile *last = &g_array_index(world->files, SentFile, world->files->len - 1);

    if (history_has_loaded(&world->history, last->content) && !sender_deliver(world))
        return false;
    return launch_as(world, draw_percent(world, 20) ? draw_attempt(world) : NULL, upset);
}

static bool fail(World *world)
{
    return launch_upset(world, UPSET_FAIL);
}

static bool cut(World *world)
{
    return launch_upset(world, UPSET_CUT);
}

static bool stop(World *world)
{
    return launch_upset(world, UPSET_STOP);
}

static bool kill_it(World *world)
{
    return launch_upset(world, UPSET_KILL);
}

static bool crash(World *world)
{
    /* Starting a server is slow, and a crash matters most to an unlogged table. */
    if (!world->unlogged && draw_percent(world, 75))
        return false;
    if (draw_percent(world, 50))
        return launch_upset(world, UPSET_CRASH);
    world_crash(world);
    return true;
}

/* DELETE is not drawn: once another file has been loaded, the table's storage is the same and it is not
 * empty, and the product does not promise to notice. */
static bool truncate_table(World *world)
{
    bool dropped = draw_percent(world, 30);

    sql(text_of("%s TABLE %s", dropped ? "DROP" : "TRUNCATE", world_table(world)));
    if (dropped)
        world_create_table(world);
    history_note_emptied(&world->history, false);
    return true;
}

/* The rows stay, so none of this is a reason to refuse. */
static bool rewrite_table(World *world)
{
    const char *table = world_table(world);
    int how = draw(world, 0, 2);

    world_trace(world, "    %s", (const char *[]){"vacuumed", "widened", "restored"}[how]);
    if (how == 0) {
        sql(text_of("VACUUM FULL %s", table));
    } else if (how == 1) {
        sql(text_of("ALTER TABLE %s ALTER amount TYPE bigint", table));
    } else {
        sql(text_of("CREATE TEMP TABLE dump AS TABLE %s; DROP TABLE %s", table, table));
        world_create_table(world);
        sql(text_of("INSERT INTO %s TABLE dump; DROP TABLE dump", table));
    }
    return true;
}

static bool edit_job(World *world)
{
    static const char *const EDITS[] = {"chunk", "skip limit", "step's name", "atomic", "table"};
    int edit = draw(world, 0, 4);

    world_trace(world, "    its %s", EDITS[edit]);
    if (edit == 0) {
        world->chunk = draw(world, 15, 45);
    } else if (edit == 1) {
        world->history.skip_limit += 2;
    } else if (edit == 2) {
        world->step_number++;
    } else if (edit == 3) {
        world->atomic = !world->atomic;
    } else {
        world->table_number++;
        world_create_table(world);
        history_note_emptied(&world->history, false);
    }
    if (edit >= 2)
        history_note_edit(&world->history);
    world_write_job(world);
    return true;
}

static bool purge(World *world G_GNUC_UNUSED)
{
    assert_exit(0, start(world_binary(), "purge", "--older-than", "1ms"));
    return true;
}

typedef struct {
    const char *name;
    bool (*take)(World *world); /* false if it does not apply */
    int weight;
} Action;

static const Action ACTIONS[] = {
    {"deliver", sender_deliver, 6},
    {"launch", launch, 4},
    {"restart", restart, 9},
    {"fail", fail, 2},
    {"cut the connection", cut, 1},
    {"stop", stop, 2},
    {"kill", kill_it, 3},
    {"crash PostgreSQL", crash, 2},
    {"repair", sender_repair, 24},
    {"correct", sender_correct, 3},
    {"grow", sender_grow, 10},
    {"rename", sender_rename, 4},
    {"compress", sender_compress, 3},
    {"resend", sender_resend, 5},
    {"remove", sender_remove, 3},
    {"truncate", truncate_table, 4},
    {"rewrite the table", rewrite_table, 3},
    {"edit the job", edit_job, 5},
    {"purge", purge, 2},
};

static const Action *draw_action(World *world)
{
    int total = 0;

    for (size_t i = 0; i < G_N_ELEMENTS(ACTIONS); i++)
        total += ACTIONS[i].weight;
    const Action *action = ACTIONS;

    for (int place = draw(world, 1, total); place > action->weight; action++)
        place -= action->weight;
    return action;
}

static bool follow_advice(World *world)
{
    Launch asked = last_launch;

    last_launch.result.kind = RESULT_COMPLETED;
    advice_follow(world, &asked);
    return true;
}

/* A change is mostly followed by a launch, and a question by its answer. */
static const Action *draw_next(World *world)
{
    static const Action ADVICE = {"follow the advice", follow_advice};
    static const Action LAUNCH = {"launch", launch};

    if (world->files->len == 0)
        return ACTIONS;
    if (last_launch.path && advice_is_due(world, &last_launch) && draw_percent(world, 85))
        return &ADVICE;
    return !last_launch.path && draw_percent(world, 40) ? &LAUNCH : draw_action(world);
}

int actions_take(World *world, int count)
{
    int taken = 0;

    last_launch = (Launch){0};
    while (taken < count && !world->failure) {
        const Action *action = draw_next(world);
        Launch earlier = last_launch;
        size_t traced = world->trace->len;

        if (action->take != follow_advice)
            last_launch = (Launch){0};
        world_trace(world, "%d. %s", taken + 1, action->name);
        if (!action->take(world)) {
            g_string_truncate(world->trace, traced);
            last_launch = earlier;
            continue;
        }
        taken++;
        world_count(world, text_of("action: %s", action->name));
        if (!world->failure)
            check_table(world);
    }
    return taken;
}
