#include "engine/manager/probe.h"

#define PROBE "tranche.probe"

/* It writes to every table that a launch does. */
static Changes *changes_of_launch(const char *unique, const char *key, const Parameters *parameters)
{
    Changes *changes = json_object();
    g_autoptr(Changes) opening = json_object();

    changes_start_step(opening, PROBE, 0, false);
    changes_create(changes, &(NewExecution){.job = PROBE,
                                            .key = key,
                                            .base_key = key,
                                            .generation = 1,
                                            .parameters = parameters,
                                            .definition = "{}",
                                            .opening = opening});
    changes_answer(changes, unique, NULL);
    return changes;
}

bool probe_launch(Ledger *ledger)
{
    g_autofree char *unique = g_uuid_string_random();
    g_autoptr(Parameters) parameters = parameters_new();

    parameters_set(parameters, "id", "string", unique, true, NULL);
    g_autofree char *key = parameters_key(parameters, 6);
    g_autoptr(Changes) changes = changes_of_launch(unique, key, parameters);
    Db *db = repo_db(ledger->repo, NULL);
    g_autoptr(JobState) state =
        db && db_exec(db, "BEGIN", NULL)
            ? ledger->load(ledger, &(JobKey){0, PROBE, key, key, .presence = true}, NULL)
            : NULL;
    g_autoptr(json_t) answer = state ? ledger->apply(ledger, state, changes, NULL) : NULL;

    ledger->reset(ledger);
    return answer != NULL;
}
