#include "tests/support/rows.h"

const char *given_rows(int count)
{
    g_autoptr(GString) text = g_string_new("id,name\n");

    for (int id = 1; id <= count; id++)
        g_string_append_printf(text, "%d,row %d\n", id, id);
    return given_file("rows.csv", text->str);
}

void edit_file(const char *path, const char *text, const char *replacement)
{
    g_autoptr(GString) content = g_string_new(file_text(path));

    cr_assert_gt(g_string_replace(content, text, replacement, 0), 0, "%s does not hold %s", path, text);
    given_file(path, content->str);
}

void gate_close_at(int id)
{
    given_barrier("gate", text_of("BEFORE INSERT ON rows FOR EACH ROW WHEN (NEW.id = %d)", id));
    barrier_close("gate");
}

void gate_await_arrival(void)
{
    await_barrier("gate");
}

void gate_open(void)
{
    barrier_open("gate");
}

const char *latest_steps(void)
{
    return sql(
        "SELECT coalesce(string_agg(step_name || '=' || exit_code, ' ' ORDER BY step_execution_id), '') "
        "FROM tranche.batch_step_execution "
        "WHERE job_execution_id = (SELECT max(job_execution_id) FROM tranche.batch_job_execution)");
}
