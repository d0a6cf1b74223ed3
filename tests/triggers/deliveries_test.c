/* What senders do to an inbox. */
#include "tests/support/arrivals.h"
#include "tests/support/deliveries.h"

TestSuite(deliveries, .init = broker_up, .fini = broker_down);

static void drop_lines(const char *name, const char *lines)
{
    drop(name, text_of("id,name\n%s", lines));
}

#define assert_all_trees(count)                                                                              \
    assert_query("SELECT count(*), count(DISTINCT id), max(id) FROM trees",                                  \
                 text_of("%d|%d|%d", count, count, count))

/* The first day's file has its bad line after this many good ones, and is repaired after the third day. */
static void check_first_day_fails(int good)
{
    given_inbox_job("", ", 'chunk': 100");
    given_worker();
    drop_lines("day.csv", text_of("%sxx,row\n%s", lines_of(1, good), lines_of(good + 2, 200)));
    await_put_away(1);
    drop_lines("day.csv", lines_of(201, 400));
    drop_lines("other.csv", "");
    await_put_away(3);
    drop_lines("day.csv", lines_of(401, 600));
    await_put_away(4);
    assert_query("SELECT string_agg(stage, ' ' ORDER BY arrival_id) FROM tranche.tranche_arrival",
                 "failed done done done");

    deliver("inbox/failed/day.csv", lines_of(1, 200));
    assert_counts(assert_exit(0, tranche("restart", "1", "--json")),
                  "read=200 written=200 filtered=0 skipped=0");
    assert_all_trees(600);
}

Test(deliveries, half_loaded_day_holds_up_no_other_and_loads_once_repaired)
{
    check_first_day_fails(100);
}

Test(deliveries, so_does_a_day_that_committed_nothing)
{
    check_first_day_fails(5);
}

Test(deliveries, twenty_copies_load_once_and_the_others_go_to_duplicates)
{
    given_inbox_job("", ", 'chunk': 50");
    for (int i = 0; i < 20; i++)
        drop_lines(text_of("%d.csv", i), lines_of(1, 500));
    edit_file("jobs/plant.json", "\"../inbox\"", "\"../inbox\", \"quiet\": \"10ms\"");
    given_worker("--slots", "4");
    given_worker("--slots", "4");
    await_put_away(20);

    assert_all_trees(500);
    assert_query(
        "SELECT split_part(location, '/', -2), count(*) FROM tranche.tranche_arrival GROUP BY 1 ORDER BY 1",
        "done|1\nduplicates|19");
}

Test(deliveries, reason_of_a_refused_file_leads_to_its_load)
{
    given_inbox_job("", "");
    given_worker();
    drop_lines("day.csv", lines_of(1, 10));
    await_put_away(1);
    drop_lines("day.csv", lines_of(1, 30));
    await_put_away(2);

    assert_exit(0, follow_advice(file_text("inbox/failed/day.csv.reason.txt"), "--duplicates skip"));
    assert_all_trees(30);
    await(!exists("inbox/failed/day.csv"));
}
