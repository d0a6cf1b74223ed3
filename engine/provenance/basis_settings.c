/* The settings that a checkpoint rests on. A table writer's "table" is not compared here: two spellings can
 * stand for one table, and one spelling for two. */
#include "engine/provenance/basis_loads.h"

static bool same(const Context *before, const Context *now, const char *key)
{
    const json_t *was = json_object_get(before, key);
    const json_t *is = json_object_get(now, key);

    return (!was && !is) || json_equal(was, is);
}

static char *spell(const Context *settings, const char *key)
{
    return json_object_get(settings, key) ? json_format(json_object_get(settings, key)) : g_strdup("not set");
}

/* `keys` ends with NULL. */
static char *first_change(const char *item, const Context *before, const Context *now,
                          const char *const *keys)
{
    while (*keys && same(before, now, *keys))
        keys++;
    if (!*keys)
        return NULL;
    g_autofree char *was = spell(before, *keys);
    g_autofree char *is = spell(now, *keys);

    return g_strdup_printf("the %s's \"%s\" was %s then, and is %s now", item, *keys, was, is);
}

#define KEYS(...) ((const char *const[]){__VA_ARGS__, NULL})

static bool is_type(const Context *settings, const char *type)
{
    return g_strcmp0(context_string(settings, "type"), type) == 0;
}

/* Whether all that it writes is in a database as soon as a chunk commits. */
static bool writes_directly(const Context *write)
{
    return (item_traits(ROLE_WRITER, write) & TRAIT_TRANSACTION) && !is_type(write, "multi") &&
           !context_bool(write, "atomic");
}

static char *writers_change(const json_t *before, const json_t *now, bool *resumable);

static char *writer_change(const Context *before, const Context *now, bool *resumable)
{
    char *change = first_change("writer", before, now, KEYS("type", "atomic"));

    if (change)
        *resumable = writes_directly(before) && writes_directly(now);
    else if (is_type(now, "multi"))
        change =
            writers_change(json_object_get(before, "writers"), json_object_get(now, "writers"), resumable);
    return change ? change : first_change("writer", before, now, KEYS("connection", "mode", "key", "topic"));
}

/* A writer that joined, or changed, at a restart would lack the rows that are committed, or mix two forms. */
static bool is_same_branch(const Context *before, const Context *now)
{
    const Context *was = json_object_get(before, "write");
    const Context *is = json_object_get(now, "write");
    g_autofree char *routing = first_change("writer", before, now, KEYS("field", "values", "otherwise"));

    if (routing || !same(was, is, "type"))
        return false;
    if (is_type(is, "table"))
        return same(was, is, "mode") && same(was, is, "atomic");
    return is_type(is, "multi") || json_equal(was, is);
}

static char *writers_change(const json_t *before, const json_t *now, bool *resumable)
{
    g_autofree char *change = NULL;

    for (size_t i = 0; i < MAX(json_array_size(before), json_array_size(now)); i++) {
        const Context *was = json_array_get(before, i);
        const Context *is = json_array_get(now, i);

        if (!is_same_branch(was, is)) {
            *resumable = false;
            return g_strdup("the step had other writers then");
        }
        g_autofree char *own =
            writer_change(json_object_get(was, "write"), json_object_get(is, "write"), resumable);

        if (!change)
            change = g_steal_pointer(&own);
    }
    return g_steal_pointer(&change);
}

char *settings_change(const json_t *plan, const StepSettings *settings, bool *resumable)
{
    const Context *read = json_object_get(plan, "read");
    /* Records of a file are found again by their bytes. Any other position means something to one reader
     * only. */
    bool pinned = item_traits(ROLE_READER, read) & item_traits(ROLE_READER, settings->read) & TRAIT_PINNED;

    *resumable = pinned || same(read, settings->read, "type");
    /* Nobody has seen what it staged, so the planner starts it afresh. */
    if (context_bool(plan, "staged"))
        return NULL;
    char *change =
        *resumable ? writer_change(json_object_get(plan, "write"), settings->write, resumable) : NULL;

    return change || pinned ? change : first_change("reader", read, settings->read, KEYS("type", "key"));
}
