#include "engine/chain.h"

#include "engine/provenance/basis.h"

/* In a range's context: the number of its checkpoint. */
#define NUMBER "number"

int64_t chain_known(const json_t *plan, const Context *context)
{
    return MAX(context_long(context, NUMBER, 0), context_long(plan, "settled", 0));
}

/* Two ranges that have not begun may have the same context in different inputs. */
static char *digest_of(const json_t *plan, const Context *context)
{
    bool numbered = json_object_get(context, NUMBER);
    g_autoptr(json_t) all =
        json_pack("[O? O? O?]", context, numbered ? NULL : json_object_get(plan, "reader"),
                  numbered ? NULL : json_object_get(plan, "loaded"));
    char *text = json_dumps(all, JSON_COMPACT | JSON_SORT_KEYS);
    char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);

    free(text);
    return digest;
}

bool chain_follows(const json_t *entry, const json_t *plan, const Context *context)
{
    g_autofree char *digest = digest_of(plan, context);

    return json_is_object(context) && g_strcmp0(context_string(entry, "follows"), digest) == 0;
}

void chain_link(const Target *target, Checkpoint *checkpoint)
{
    const Lease *lease = target->work->lease;

    if (!target->remote.db)
        return;
    int64_t number = chain_known(lease->plan, lease->context) + 1;
    g_autofree char *digest = digest_of(lease->plan, lease->context);

    target_sign(target, checkpoint, number);
    context_set_long(json_object_get(checkpoint, "context"), NUMBER, number);
    context_set_long(checkpoint, "part", lease->part);
    context_set_string(checkpoint, "follows", digest);
    /* As much of the plan as tells the target, and what was staged. */
    if (!json_object_get(lease->context, NUMBER))
        json_object_set_new(checkpoint, "plan",
                            json_pack("{sO* sO sO}", "publishes", json_object_get(lease->plan, "publishes"),
                                      "write", json_object_get(lease->plan, "write"), "writer",
                                      json_object_get(lease->plan, "writer")));
}

bool chain_refuse(const Target *target, const char *what, const char *ways_on, Error **error)
{
    return error_set(error, ERROR_REFUSED,
                     "the repository has lost commits: database \"%s\" has committed %s. %s",
                     PQdb(db_conn(target->db)), what, ways_on);
}

bool chain_refuse_rows(const Target *target, const char *what, bool resumable, Error **error)
{
    g_autofree char *ways_on = basis_ways_on(target->work, resumable ? "goes on after them" : NULL);

    return chain_refuse(target, what, ways_on, error);
}

bool chain_refuse_misfit(const Target *target, Error **error)
{
    return chain_refuse_rows(target, "rows for this step from another input, or from other ranges of it",
                             false, error);
}
