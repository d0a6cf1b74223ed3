/* Any job file is accepted or refused with a reason, and one that was accepted can be restored. */
#include "engine/job/job.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(json_t) document = json_parse((const char *)data, size, NULL);
    g_autoptr(Error) error = NULL;

    if (!document)
        return -1;
    g_autoptr(Job) job = job_new(document, NULL, "/", &error);
    g_autoptr(Job) restored = job ? job_restore(document, NULL, "/", &error) : NULL;

    g_assert_true(job ? restored && !error : error != NULL);
    return 0;
}
