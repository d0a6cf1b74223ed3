/* Files whose names the repository's encoding cannot hold. */
#include "tests/support/arrivals.h"
#include "tests/support/latin1.h"
#include "worker/triggers/aside.h"

#include "items/source/stamp.h"

#include <stdio.h>

#define NOT_TAKEN "5€.csv is not taken: its path has a character that the repository's encoding lacks"

TestSuite(inbox_names, .init = broker_up, .fini = broker_down);

static void assert_only_the_others_load(void)
{
    Program *worker = given_worker("--db", given_latin1_database("CREATE TABLE trees (id int, name text)"));

    drop("é.csv", "id,name\n2,birch\n");
    await_log(worker, "done/é.csv");
    await_log(worker, NOT_TAKEN);
    drop("c.csv", "id,name\n3,cedar\n");
    await_log(worker, "done/c.csv");
    cr_assert_eq(rename("inbox/5€.csv", "inbox/5.csv"), 0);
    await_log(worker, "done/5.csv");
    cr_assert_null(strstr(strstr(program_log(worker), NOT_TAKEN) + 1, NOT_TAKEN));
}

Test(inbox_names, such_a_file_stays_until_it_is_renamed_and_blocks_nothing)
{
    given_inbox_job(", 'quiet': '50ms', 'scan': '50ms'", "");
    drop("5€.csv", "id,name\n1,ash\n");
    assert_only_the_others_load();
}

Test(inbox_names, one_that_was_already_taken_goes_back_to_the_inbox)
{
    g_autofree char *inbox = g_canonicalize_filename("inbox", NULL);
    g_autofree char *path = g_build_filename(inbox, "5€.csv", NULL);
    Aside *aside = kept(aside_new(inbox, "plant"), (GDestroyNotify)aside_free);

    given_inbox_job(", 'quiet': '50ms', 'scan': '50ms'", "");
    drop("5€.csv", "id,name\n1,ash\n");
    cr_assert(aside_take(aside, &(InboxFile){path, kept(source_stamp(path, NULL), g_free)}, NULL));
    cr_assert(!exists(path));
    assert_only_the_others_load();
}
