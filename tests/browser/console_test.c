/* Sets the stage for console.js, which uses the console in headless Chromium. */
#include "tests/support/http.h"
#include "tests/support/rows.h"

#define TOKEN "c0rrect-h0rse"

Test(console, launches_watches_stops_and_restarts_a_job, .init = broker_up, .fini = broker_down)
{
    sql(ROWS_TABLE);
    given_job(
        "{'name': 'load', 'description': '<i>Rows</i> & more', 'parameters': {'file': {'type': 'file'}},"
        " 'steps': [{'name': 'rows', 'chunk': 10, 'partitions': 2, 'skip': {'limit': 30},"
        " 'read': {'type': 'csv', 'path': '${file}'}, 'write': {'type': 'table', 'table': 'rows'}},"
        " {'name': 'analyze', 'task': {'type': 'sql', 'sql': 'ANALYZE rows'}}]}");
    given_job("{'name': 'broken', 'triggers': [{'type': 'cron', 'schedule': '0 0 12 29 2 *'}],"
              " 'steps': [{'name': 'divide', 'task': {'type': 'sql', 'sql': 'SELECT 1 / 0'}}]}");
    const char *rows = file_text(given_rows(100));

    for (int i = 1; i <= 21; i++)
        rows = text_of("%s<img src=x onerror=alert(%d)>,<b>bold</b>\n", rows, i);
    given_file("rows.csv", rows);
    g_setenv("TRANCHE_HTTP_TOKEN", TOKEN, TRUE);
    const char *address = use_http_of(given_http_worker());

    gate_close_at(25);
    Program *browser = start("node", source_path("tests/browser/console.js"), address, TOKEN);

    /* Starting a browser may take longer than `await` allows. */
    while (program_running(browser) &&
           *sql("SELECT count(*) FROM tranche.batch_job_execution WHERE status = 'STOPPED'") == '0')
        g_usleep(50000);
    gate_open();
    assert_exit(0, program_wait(browser));
    assert_all_rows(100);
}
