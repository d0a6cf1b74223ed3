#include "tests/support/arrivals.h"

#include <stdio.h>
#include <sys/stat.h>

void given_inbox_job(const char *trigger, const char *step)
{
    sql("CREATE TABLE IF NOT EXISTS public.trees (id int, name text)");
    mkdir("inbox", 0777);
    given_job(text_of("{'name': 'plant', 'parameters': {'file': {'type': 'file'}},"
                      " 'triggers': [{'type': 'directory', 'path': '../inbox' %s}],"
                      " 'steps': [{'name': 'load', 'read': {'type': 'csv', 'path': '${file}'} %s %s}]}",
                      trigger,
                      strstr(step, "'write'") ? "" : ", 'write': {'type': 'table', 'table': 'trees'}", step));
}

void drop(const char *name, const char *content)
{
    cr_assert_eq(rename(given_file("upload", content), text_of("inbox/%s", name)), 0);
}

const char *write_in_place(const char *path, const char *content)
{
    FILE *file = fopen(path, "we");

    cr_assert(file && fputs(content, file) >= 0 && fclose(file) == 0, "cannot write %s", path);
    return path;
}

bool exists(const char *path)
{
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

void await_put_away(int count)
{
    await_query("SELECT count(*), count(*) FILTER (WHERE stage = 'open') FROM tranche.tranche_arrival",
                text_of("%d|0", count));
}

void given_gate(int id)
{
    given_barrier("gate", text_of("BEFORE INSERT ON public.trees FOR EACH ROW WHEN (NEW.id = %d)", id));
    barrier_close("gate");
}
