/* What a released version has loaded is still known. */
#include "tests/support/release.h"

#include <stdio.h>

#define LOADED "ending IN ('completed', 'purged') AND name !~ '^(export|prefixed)'"
#define APPENDED "name ~ '^(append_1|atomic_2|daily)_(completed|purged)'"

TestSuite(upgrade_loaded, .init = database_up, .fini = database_down);

static void assert_status(const char *name, int status, const Program *run)
{
    cr_assert_eq(run->status, status, "%s exited with %d: %s%s", name, run->status, run->out, run->err);
}

static void launch_all_again(Stamps stamps, const char *condition)
{
    given_release(2, stamps);

    for_each_load (name, condition) {
        assert_status(*name, 3, launch_again(*name));
        assert_loaded(*name, 60);
    }
}

Test(upgrade_loaded, the_same_command_loads_nothing_after_an_upgrade_in_place)
{
    launch_all_again(STAMPS_KEPT, LOADED " AND name <> 'sync_1_purged'");
}

Test(upgrade_loaded, the_same_command_loads_nothing_after_a_restore)
{
    launch_all_again(STAMPS_CHANGED, LOADED " AND name !~ '^(sync_1_purged|pattern)|_2_'");
}

Test(upgrade_loaded, content_is_known_under_another_name)
{
    given_release(2, STAMPS_KEPT);
    cr_assert(rename("gzip_completed.csv.gz", "copy.csv.gz") == 0);

    for_each_load (name, APPENDED " AND ending = 'completed'") {
        assert_status(*name, 3,
                      tranche("import", given_range("copy.csv", **name == 'd' ? 31 : 1, 60), *name));
        assert_loaded(*name, 60);
    }
    assert_exit(3, tranche("import", given_range("first_day.csv", 1, 30), "daily_completed"));
    assert_exit(3, tranche("import", "copy.csv.gz", "gzip_completed"));
}

Test(upgrade_loaded, purged_content_under_another_name_is_refused_until_it_is_adopted)
{
    given_release(2, STAMPS_KEPT);

    assert_refusal(tranche("import", given_range("copy.csv", 1, 60), "append_1_purged", "--json"),
                   "`tranche files import-append_1_purged --adopt`");
    assert_exit(0, tranche("files", "import-append_1_purged", "--adopt"));
    assert_exit(3, tranche("import", "copy.csv", "append_1_purged"));
    assert_loaded("append_1_purged", 60);
}

Test(upgrade_loaded, content_is_known_after_a_later_purge)
{
    given_release(2, STAMPS_KEPT);
    assert_exit(0, tranche("purge", "--older-than=1ms"));

    for_each_load (name, "name ~ '^(append_1|pattern_append|gzip)_completed'")
        assert_status(*name, 3, launch_again(*name));
    assert_exit(3, tranche("import", "append_1_completed.csv", "append_2_completed"));
}

Test(upgrade_loaded, a_grown_file_is_refused_and_the_advice_works)
{
    given_release(2, STAMPS_KEPT);

    for_each_load (name, "name ~ '^append_._(completed|purged)'") {
        given_range(text_of("%s.csv", *name), 1, 70);
        const char *message = assert_refusal(launch_again(*name), "repeats records");

        assert_loaded(*name, 60);
        sql(text_of("DELETE FROM %s", *name));
        assert_exit(0, follow_advice(message, "--duplicates load"));
        assert_loaded(*name, 70);
    }
}

Test(upgrade_loaded, a_file_whose_skipped_line_was_fixed_is_refused)
{
    given_release(2, STAMPS_KEPT);
    edit_file("skips_completed.csv", "bad,row", "61,row 61");

    assert_refusal(launch_again("skips_completed"), "may repeat records");
    assert_loaded("skips_completed", 60);

    given_range("skips_completed.csv", 61, 140);
    assert_exit(0, launch_again("skips_completed"));
    assert_loaded("skips_completed", 140);
}

Test(upgrade_loaded, daily_files_go_on_without_a_flag)
{
    given_release(2, STAMPS_KEPT);

    for_each_load (name, APPENDED) {
        given_range(text_of("%s.csv", *name), 61, 130);
        assert_status(*name, 0, launch_again(*name));
        assert_status(*name, 0, tranche("import", given_range("next.csv", 131, 140), *name));
        assert_loaded(*name, 140);
    }
    for_each_load (name, "name ~ '^(sync|replace)_1_(completed|purged)'") {
        given_range(text_of("%s.csv", *name), 1, 70);
        assert_status(*name, 0, launch_again(*name));
        assert_loaded(*name, 70);
        given_range(text_of("%s.csv", *name), 1, 60);
        assert_status(*name, 0, launch_again(*name));
        assert_loaded(*name, 60);
    }
}

Test(upgrade_loaded, a_pattern_that_has_grown_loads_only_its_new_file)
{
    given_release(2, STAMPS_KEPT);
    given_range("pattern_append_completed/d.csv", 61, 70);

    assert_counts(assert_exit(0, launch_again("pattern_append_completed")),
                  "read=10 written=10 filtered=0 skipped=0");
    assert_loaded("pattern_append_completed", 70);
    assert_exit(3, tranche("import", "pattern_append_completed/a.csv", "pattern_append_completed"));
}

Test(upgrade_loaded, a_changed_pattern_whose_files_cannot_be_told_is_refused_until_they_are_adopted)
{
    given_release(2, STAMPS_CHANGED);

    for_each_load (name, "name ~ '^pattern_append_(completed|purged)'") {
        const char *job = text_of("import-%s", *name);

        given_range(text_of("%s/d.csv", *name), 61, 70);
        assert_refusal(launch_again(*name), text_of("`tranche files %s --adopt`", job));
        assert_loaded(*name, 60);
        for (const char *const *file = (const char *const[]){"/a.csv", "/b.csv", "/c.csv", NULL}; *file;
             file++)
            assert_exit(0, tranche("files", job, "--adopt", "--name", *file));
        assert_status(*name, 0, launch_again(*name));
        assert_loaded(*name, 70);

        given_range(text_of("%s/e.csv", *name), 71, 80);
        assert_status(*name, 0, launch_again(*name));
        assert_loaded(*name, 80);
    }
}
