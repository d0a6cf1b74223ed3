/* When a file in an inbox is taken. */
#include "tests/support/arrivals.h"
#include "worker/triggers/inbox.h"

#include <stdio.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <unistd.h>

#define HOUR_MS 3600000

TestSuite(whole, .init = folder_up, .fini = folder_down);

static Inbox *given_inbox(const char *marker, int64_t quiet_ms)
{
    static InboxRules rules;

    rules = (InboxRules){"inbox", "*.csv*", marker, quiet_ms, HOUR_MS};
    return kept(inbox_open(&rules), (GDestroyNotify)inbox_close);
}

static const char *scanned(Inbox *inbox, bool in_order)
{
    g_autoptr(GPtrArray) files = inbox_scan(inbox, in_order, NULL);
    g_autoptr(GString) names = g_string_new(NULL);

    for (guint i = 0; i < files->len; i++)
        g_string_append_printf(names, "%s ", ((InboxFile *)files->pdata[i])->path + strlen("inbox/"));
    return text_of("%s", g_strchomp(names->str));
}

static const char *whole(Inbox *inbox)
{
    inbox_is_due(inbox);
    return scanned(inbox, false);
}

static Inbox *given_watched_inbox(const char *marker, int64_t quiet_ms)
{
    Inbox *inbox = given_inbox(marker, quiet_ms);

    cr_assert_str_eq(whole(inbox), "");
    return inbox;
}

static void set_age(const char *path, int seconds)
{
    struct timeval then = {time(NULL) - seconds};

    cr_assert_eq(utimes(path, (struct timeval[]){then, then}), 0);
}

Test(whole, a_renamed_file_is_whole_at_once_and_a_written_one_is_not)
{
    Inbox *inbox = given_watched_inbox(NULL, HOUR_MS);

    cr_assert(!inbox_is_due(inbox));
    write_in_place("inbox/written.csv", "id\n");
    drop("RENAMED.CSV", "id\n");
    cr_assert(inbox_is_due(inbox));
    cr_assert_str_eq(whole(inbox), "RENAMED.CSV");
}

Test(whole, where_order_matters_no_file_passes_an_older_one)
{
    Inbox *inbox = given_watched_inbox(NULL, HOUR_MS);

    set_age(write_in_place("inbox/older.csv", "id\n"), 60);
    drop("newer.csv", "id\n");
    cr_assert_str_eq(whole(inbox), "newer.csv");
    cr_assert_str_eq(scanned(inbox, true), "");
}

Test(whole, files_that_were_there_before_are_found_oldest_first)
{
    set_age(given_file("inbox/a.csv", "id\n"), 10);
    set_age(given_file("inbox/b.csv", "id\n"), 30);
    set_age(given_file("inbox/c.csv", "id\n"), 20);
    Inbox *inbox = given_inbox(NULL, 1);

    await(strcmp(whole(inbox), "b.csv c.csv a.csv") == 0);
}

Test(whole, a_file_that_is_open_for_writing_is_never_whole)
{
    Inbox *inbox = given_watched_inbox(NULL, 1);
    FILE *upload = fopen("upload", "we");

    cr_assert_eq(rename("upload", "inbox/slow.csv"), 0);
    write_in_place("inbox/witness.csv", "id\n");
    await(strcmp(whole(inbox), "witness.csv") == 0);
    cr_assert_eq(fclose(upload), 0);
    await(strstr(whole(inbox), "slow.csv"));
}

Test(whole, a_worker_that_does_not_own_a_file_knows_from_events_that_it_is_open)
{
    const uid_t nobody = 65534;
    Inbox *inbox = given_watched_inbox(NULL, 1);

    if (geteuid() != 0)
        cr_skip_test("only root can act as another user");
    FILE *upload = fopen("inbox/slow.csv", "we");

    cr_assert(upload && fputs("id\n", upload) >= 0 && fflush(upload) == 0);
    write_in_place("inbox/witness.csv", "id\n");
    cr_assert(chmod(".", 0755) == 0 && seteuid(nobody) == 0);
    await(strcmp(whole(inbox), "witness.csv") == 0);
    cr_assert_eq(fclose(upload), 0);
    await(strstr(whole(inbox), "slow.csv"));
    cr_assert_eq(seteuid(0), 0);
}

Test(whole, temporary_hidden_and_odd_entries_are_ignored)
{
    Inbox *inbox = given_watched_inbox(NULL, HOUR_MS);
    const char *const names[] = {".a.csv", "~$a.csv",        "a.csv~",           "a.csv.part", "a.csv.TMP",
                                 "a.txt",  "a.csv.filepart", "a.csv.reason.txt", "\xE9.csv",   "a.csv"};

    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        drop(names[i], "id\n");
    cr_assert(symlink("a.csv", "link") == 0 && rename("link", "inbox/link.csv") == 0);
    cr_assert(mkfifo("pipe", 0600) == 0 && rename("pipe", "inbox/pipe.csv") == 0);
    cr_assert(mkdir("folder", 0700) == 0 && rename("folder", "inbox/folder.csv") == 0);
    cr_assert_str_eq(whole(inbox), "a.csv");
}

Test(whole, a_marker_counts_only_if_it_is_made_after_the_file)
{
    Inbox *inbox = given_watched_inbox("{name}.done", 1);

    drop("a.csv", "id\n");
    cr_assert_str_eq(whole(inbox), "");
    write_in_place("inbox/a.csv.done", "");
    cr_assert_str_eq(whole(inbox), "a.csv");

    /* File times advance in steps of some milliseconds. */
    await((write_in_place("inbox/a.csv", "id\n1\n"), strcmp(whole(inbox), "") == 0));
}

Test(whole, files_are_found_after_events_were_lost)
{
    Inbox *inbox = given_watched_inbox(NULL, 1);
    int64_t queue = g_ascii_strtoll(file_text("/proc/sys/fs/inotify/max_queued_events"), NULL, 10);

    if (queue > 100000)
        cr_skip_test("the queue of events is too long to fill quickly");
    given_file("inbox/.a", "");
    given_file("inbox/.b", "");
    for (int64_t i = 0; i <= queue; i++)
        chmod(i % 2 ? "inbox/.a" : "inbox/.b", 0600);
    drop("a.csv", "id\n");
    await(inbox_is_due(inbox) && strcmp(scanned(inbox, false), "a.csv") == 0);
}
