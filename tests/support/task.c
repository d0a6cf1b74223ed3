#include "tests/support/task.h"

Program *start_task(const char *type, const char *settings)
{
    static int jobs;
    const char *job = given_job(text_of("{'name': 'task-%d', 'parameters': {'nasty': {'type': 'string'}},"
                                        " 'steps': [{'name': 'only', 'task': {'type': '%s', %s}}]}",
                                        ++jobs, type, settings));

    return start_tranche("run", job, text_of("nasty=%s", NASTY), "--json");
}
