#include "tests/support/deliveries.h"

void deliveries_up(void)
{
    database_up();
    sql("CREATE TABLE rows (id int, name text)");
}

const char *lines_of(int first, int last)
{
    GString *text = g_string_new(NULL);

    for (int id = first; id <= last; id++)
        g_string_append_printf(text, "%d,row %d\n", id, id);
    return kept(g_string_free(text, FALSE), g_free);
}

const char *deliver(const char *path, const char *lines)
{
    return given_file(path, text_of("id,name\n%s", lines));
}

const char *deliver_broken(const char *path)
{
    return deliver(path, text_of("%sxx,row 101\n%s", lines_of(1, 100), lines_of(102, 200)));
}

const char *gzipped(const char *path, const char *level)
{
    assert_exit(0, program_wait(start("gzip", "--force", "--keep", level, path)));
    return text_of("%s.gz", path);
}

void given_file_job(const char *steps)
{
    given_job(text_of("{'name': 'j', 'parameters': {'file': {'type': 'file'}}, 'steps': [%s]}", steps));
}
