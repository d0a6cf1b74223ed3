#include "engine/provenance/basis_marks.h"

#include <inttypes.h>

#define MARK_KEY "tranche.%s.%" PRId64
#define FORGOTTEN_KEY "tranche.forgotten.%s"
#define RENAMED_KEY "tranche.renamed.%s"

int64_t mark_get(const Context *context, const char *mark, int64_t step_id)
{
    g_autofree char *key = g_strdup_printf(MARK_KEY, mark, step_id);

    return g_ascii_strtoll(context_string_or(context, key, "0"), NULL, 10);
}

void mark_set(Context *context, const char *mark, int64_t step_id, int64_t value)
{
    g_autofree char *key = g_strdup_printf(MARK_KEY, mark, step_id);

    json_object_set_new(context, key, json_sprintf("%" PRId64, value));
}

void mark_stale(Context *context, const StepState *row, bool from_start, int64_t execution_id)
{
    mark_set(context, MARK_STALE, row->id, execution_id);
    if (from_start && row->loads)
        mark_set(context, MARK_RECHECK, row->id, row->id);
}

void mark_renamed(Context *context, const char *before, const char *now)
{
    g_autofree char *key = g_strdup_printf(RENAMED_KEY, before);

    context_set_string(context, key, now);
}

static const char *next_name(const Context *context, const char *name)
{
    g_autofree char *key = g_strdup_printf(RENAMED_KEY, name);

    return context_string(context, key);
}

bool mark_is_dropped(const Context *context, const char *name)
{
    return g_strcmp0(next_name(context, name), "") == 0;
}

void mark_forgotten(Context *context, const char *load_id)
{
    g_autofree char *key = g_strdup_printf(FORGOTTEN_KEY, load_id);

    context_set_string(context, key, "true");
}

bool mark_is_forgotten(const Context *context, const char *load_id)
{
    g_autofree char *key = g_strdup_printf(FORGOTTEN_KEY, load_id);

    return json_object_get(context, key) != NULL;
}

const char *mark_step_name(const Job *job, const Context *context, const char *name)
{
    /* Names that were changed and changed back make a circle. */
    for (size_t left = json_object_size(context); left > 0; left--) {
        const char *next = next_name(context, name);

        if (!next || !*next || job_step(job, name))
            break;
        name = next;
    }
    return name;
}
