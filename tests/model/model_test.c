/* Seeded sequences of what senders, operators and accidents do, through the real program. After each action
 * the table is what the model says, or there was a refusal that changed nothing and whose advice leads there.
 * scripts/model is the long run. */
#include "tests/model/actions.h"
#include "tests/support/broker.h"
#include "tests/support/servers.h"

#define SEQUENCE_ACTIONS 25

static World *current;

static void model_up(void)
{
    folder_up();
    given_topic_prefix();
    server_start(SERVER_POSTGRES);
    assert_exit(0, start(world_binary(), "migrate"));
}

static void print_sequence(const World *world, const char *failure)
{
    g_printerr("%s\nFAILED: %s\nTo replay it: scripts/model 1 %s\n\n", world->trace->str, failure,
               world->name + 1);
}

static void model_down(void)
{
    if (current) {
        print_sequence(current, "an assertion");
        if (current->worker)
            g_printerr("%s", program_log(current->worker));
    }
    folder_down();
}

static gboolean add_figure(void *name, void *count, void *report)
{
    g_string_append_printf(report, "%7d  %s\n", *(int *)count, (const char *)name);
    return FALSE;
}

Test(model, the_table_is_what_the_model_says, .init = model_up, .fini = model_down)
{
    g_autoptr(GTree) figures = g_tree_new((GCompareFunc)strcmp);
    g_autoptr(GString) report = g_string_new(NULL);
    int64_t began = g_get_monotonic_time();
    int first_seed = test_setting("TRANCHE_TEST_SEED", 1);
    int wanted = test_setting("TRANCHE_TEST_ACTIONS", LOAD_MODES * SEQUENCE_ACTIONS);
    int actions = 0;
    int sequences = 0;
    int failures = 0;

    for (; actions < wanted; sequences++) {
        current = world_open((guint32)(first_seed + sequences), figures);
        actions += actions_take(current, SEQUENCE_ACTIONS);
        if (current->failure) {
            print_sequence(current, current->failure);
            failures++;
        }
        world_close(g_steal_pointer(&current));
    }
    g_string_printf(report, "%d actions in %d sequences from seed %d, in %d s; %d failed\n", actions,
                    sequences, first_seed, (int)((g_get_monotonic_time() - began) / G_TIME_SPAN_SECOND),
                    failures);
    g_tree_foreach(figures, add_figure, report);
    g_printerr("%s", report->str);
    cr_assert_eq(failures, 0, "%d sequences failed", failures);
}
