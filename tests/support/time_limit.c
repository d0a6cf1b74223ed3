/* Ends any test that outlasts TRANCHE_TEST_TIMEOUT seconds. Criterion's --timeout only lowers a limit that a
 * test sets for itself, and its timer can deadlock on a busy machine. */
#include <glib.h>
#include <unistd.h>

static void give_up(int signal G_GNUC_UNUSED)
{
    static const char MESSAGE[] = "the test ran out of time\n";

    if (write(STDERR_FILENO, MESSAGE, sizeof MESSAGE - 1) > 0)
        abort();
    _exit(EXIT_FAILURE);
}

__attribute__((constructor)) static void limit_time(void)
{
    const char *seconds = g_getenv("TRANCHE_TEST_TIMEOUT");
    /* Criterion sets this in each test's process, and not in the one that runs them. */
    gboolean in_test = g_getenv("BXFI_MAP") != NULL;

    if (seconds && in_test) {
        sigaction(SIGALRM, &(struct sigaction){.sa_handler = give_up}, NULL);
        alarm((unsigned)g_ascii_strtoull(seconds, NULL, 10));
    }
}
