#include "tests/support/task.h"

#include <unistd.h>

TestSuite(file_task, .init = database_up, .fini = database_down);

/* Each file under jobs/d, as "path:content". */
static const char *tree(void)
{
    return assert_exit(
               0, start("sh", "-c", "cd jobs/d && grep -r '' . | LC_ALL=C sort | cut -c3- | tr '\\n' ' '"))
        ->out;
}

static void assert_repeatable(const char *settings, const char *expected)
{
    for (int run = 0; run < 2; run++) {
        assert_exit(0, start_task("file", settings));
        cr_assert_str_eq(tree(), expected);
    }
}

Test(file_task, each_action_can_be_repeated)
{
    given_file("jobs/d/a.csv", "A");
    given_file("jobs/d/b.csv", "B");
    assert_repeatable("'action': 'copy', 'path': 'd/*.csv', 'into': 'd/x/y'",
                      "a.csv:A b.csv:B x/y/a.csv:A x/y/b.csv:B ");
    assert_repeatable("'action': 'move', 'path': 'd/a.csv', 'to': 'd/c.txt'",
                      "b.csv:B c.txt:A x/y/a.csv:A x/y/b.csv:B ");
    /* As after a crash between the two halves of a move across file systems. */
    assert_repeatable("'action': 'move', 'path': 'd/b.csv', 'into': 'd/x/y'",
                      "c.txt:A x/y/a.csv:A x/y/b.csv:B ");
    assert_repeatable("'action': 'delete', 'path': 'd/*'", "x/y/a.csv:A x/y/b.csv:B ");
}

Test(file_task, a_name_with_brackets_is_no_pattern)
{
    given_file("jobs/d/a[1].csv", "A");
    given_file("jobs/d/a1.csv", "B");
    assert_repeatable("'action': 'delete', 'path': 'd/a[1].csv'", "a1.csv:B ");
}

Test(file_task, a_link_goes_without_the_file_that_it_leads_to)
{
    given_file("jobs/d/a", "A");
    cr_assert(symlink("a", "jobs/d/current") == 0);
    assert_repeatable("'action': 'move', 'path': 'd/current', 'to': 'd/previous'", "a:A ");
    cr_assert(g_file_test("jobs/d/previous", G_FILE_TEST_IS_SYMLINK));
    assert_repeatable("'action': 'delete', 'path': 'd/previous'", "a:A ");
    cr_assert(!g_file_test("jobs/d/previous", G_FILE_TEST_IS_SYMLINK));
}

Test(file_task, nothing_is_lost_unasked)
{
    static const char *const cases[][2] = {
        {"'path': 'd/a', 'to': 'd/b'", "is already there, with other content"},
        {"'path': 'd/a', 'into': 'd'", "are the same file"},
        {"'path': 'd/a', 'to': 'link'", "are the same file"},
        {"'path': 'd/?', 'to': 'd/all', 'overwrite': true", "several files would become"},
        {"'path': 'd/missing', 'into': 'd/x'", "no such file"},
    };

    given_file("jobs/d/a", "A");
    given_file("jobs/d/b", "B");
    cr_assert(symlink("d/a", "jobs/link") == 0);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_contains(assert_exit(1, start_task("file", text_of("'action': 'move', %s", cases[i][0])))->err,
                        cases[i][1]);
    cr_assert_str_eq(tree(), "a:A b:B ");
    assert_repeatable("'action': 'move', 'path': 'd/a', 'to': 'd/b', 'overwrite': true", "b:A ");
}

Test(file_task, a_move_crosses_file_systems)
{
    char folder[] = "/dev/shm/tranche-test-XXXXXX";

    if (!mkdtemp(folder))
        cr_skip_test("there is no second file system");
    given_file("jobs/d/a", "A");
    assert_exit(0, start_task("file", text_of("'action': 'move', 'path': 'd/a', 'into': '%s'", folder)));
    assert_exit(0, start_task("file", text_of("'action': 'move', 'path': '%s/a', 'to': 'd/b'", folder)));
    cr_assert(rmdir(folder) == 0);
    cr_assert_str_eq(tree(), "b:A ");
}
