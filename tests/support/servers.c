#include "tests/support/servers.h"

#include <unistd.h>

static const char *const NAMES[] = {"postgres", "kafka"};

/* Outside the test's folder, which is deleted before the servers could be stopped. */
static const char *state_setting(Server server)
{
    static guint32 token;

    if (!token)
        token = g_random_int();
    return text_of("TRANCHE_DEV_DIR=%s/tranche-%s-%d-%08x", g_get_tmp_dir(), NAMES[server], getpid(), token);
}

void server_start(Server server)
{
    const char *script = source_path("scripts/services");
    const Program *up = assert_exit(0, start("env", state_setting(server), script, "up", NAMES[server],
                                             "--owner", text_of("%d", getpid())));
    g_auto(GStrv) words = NULL;

    cr_assert(g_shell_parse_argv(up->out, NULL, &words, NULL), "%s", up->out);
    g_auto(GStrv) assignment = g_strsplit(words[1], "=", 2);

    g_setenv(assignment[0], assignment[1], TRUE);
}

void server_crash(Server server)
{
    assert_exit(0,
                start("env", state_setting(server), source_path("scripts/services"), "crash", NAMES[server]));
}
