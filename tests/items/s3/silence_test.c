/* An object store that takes connections and never answers. */
#include "tests/support/program.h"

#include <arpa/inet.h>
#include <unistd.h>

TestSuite(s3_silence, .init = database_up, .fini = database_down);

Test(s3_silence, an_import_says_what_it_waits_for_and_gives_up)
{
    int server = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};

    cr_assert(server >= 0);
    cr_assert(bind(server, (struct sockaddr *)&address, sizeof address) == 0 && listen(server, 16) == 0);
    cr_assert(getsockname(server, (struct sockaddr *)&address, &(socklen_t){sizeof address}) == 0);
    const char *place = text_of("127.0.0.1:%d", ntohs(address.sin_port));

    g_setenv("AWS_ENDPOINT_URL", text_of("http://%s", place), TRUE);
    g_unsetenv("AWS_ENDPOINT_URL_S3");
    g_setenv("no_proxy", "127.0.0.1", TRUE);
    g_setenv("AWS_ACCESS_KEY_ID", "test", TRUE);
    g_setenv("AWS_SECRET_ACCESS_KEY", "test", TRUE);
    sql("CREATE TABLE trees (id int)");
    Program *import = start_tranche("import", "s3://uploads/trees.csv", "trees", "--patience", "3s");

    await(!program_running(import));
    assert_exit(1, program_wait(import));
    assert_contains(import->err, text_of("waiting: the object store at %s has not answered", place));
    assert_contains(import->err, "s3://uploads/trees.csv: the object store is away");
    close(server);
}
