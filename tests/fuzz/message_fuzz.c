/* Any message on the launch topic gives a job's parameters, or is refused with a reason. Any on a
 * bucket's topic gives a list of objects, or a reason. */
#include "engine/job/arguments.h"
#include "messaging/request.h"
#include "tests/fuzz/fuzz.h"
#include "worker/triggers/notification.h"

static const Job *job_of_every_type(void)
{
    static const char *const types[] = {"string", "long", "double",   "bool",
                                        "date",   "time", "datetime", "file"};
    static Job *job;

    if (job)
        return job;
    g_autoptr(json_t) document = json_pack("{ss s{} s[{ss s{ss ss}}]}", "name", "job", "parameters", "steps",
                                           "name", "step", "task", "type", "sql", "sql", "SELECT 1");

    for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
        json_object_set_new(json_object_get(document, "parameters"), types[i],
                            json_pack("{ss sb}", "type", types[i], "required", false));
    job = job_new(document, NULL, "/", NULL);
    g_assert_nonnull(job);
    return job;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    KafkaMessage message = {.topic = "tranche.launch", .value = {(const char *)data, size}};
    g_auto(Request) request = {0};
    g_autoptr(Error) error = NULL;
    g_autoptr(json_t) body =
        request_parse(&message, &request, &error) ? request_check(request.body, &error) : NULL;
    g_autoptr(Parameters) parameters =
        body ? arguments_resolve(job_of_every_type(), json_object_get(body, "parameters"),
                                 (Reach){NULL, true}, &error)
             : NULL;

    g_assert_true(!parameters != !error);
    g_clear_error(&error);
    g_autoptr(json_t) objects = notification_parse(&message, &error);

    g_assert_true(!objects != !error);
    return 0;
}
