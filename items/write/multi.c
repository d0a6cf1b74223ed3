/* The `multi` writer, which passes each call on to its writers. */
#include "core/chunk.h"
#include "items/host.h"
#include "items/registry.h"
#include "items/write/multi_route.h"

static const Setting BRANCH_SETTINGS[] = {
    {"write", SETTING_WRITER, "The writer.", .required = true},
    {"field", SETTING_TEXT,
     "With it, the writer takes only the rows in which this field has one of `values`."},
    {"values", SETTING_ANY, "A value or a list of values, which may include null."},
    {"otherwise", SETTING_BOOL, "Whether the writer takes only the rows that no `field` has chosen."},
    {0},
};

static const Setting SETTINGS[] = {
    {"writers", SETTING_OBJECTS, "The writers. A row that none of them takes counts as filtered.",
     .required = true, .members = BRANCH_SETTINGS},
    {.members = CONNECTION_SETTINGS},
    {0},
};

static bool check_branch(const Context *choice, const char *connection, GHashTable *paths, Error **error)
{
    const Context *inner = json_object_get(choice, "write");
    const char *own = context_string(inner, "connection");
    const char *path = context_string(inner, "path");

    if (!json_object_get(choice, "field") != !json_object_get(choice, "values"))
        return error_set(error, ERROR_USAGE, "\"field\" and \"values\" go together");
    if (json_object_get(choice, "field") && context_bool(choice, "otherwise"))
        return error_set(error, ERROR_USAGE, "give either \"field\" or \"otherwise\"");
    if (path && !g_hash_table_add(paths, (void *)path))
        return error_set(error, ERROR_USAGE, "another writer has the path %s too", path);
    if ((item_traits(ROLE_WRITER, inner) & TRAIT_TRANSACTION) && own && g_strcmp0(own, connection) != 0)
        return error_set(error, ERROR_USAGE,
                         "the writers share one transaction, and so one database; set \"connection\": \"%s\" "
                         "on the multi writer, or use two steps",
                         own);
    return true;
}

static bool multi_check(const Context *settings, Error **error)
{
    const json_t *writers = json_object_get(settings, "writers");
    g_autoptr(GHashTable) paths = g_hash_table_new(g_str_hash, g_str_equal);
    size_t index;
    json_t *choice;

    json_array_foreach (writers, index, choice) {
        if (!check_branch(choice, context_string(settings, "connection"), paths, error)) {
            error_prefix(error, "writers[%zu]: ", index);
            return false;
        }
    }
    return json_array_size(writers) > 0 || error_set(error, ERROR_USAGE, "\"writers\" is empty");
}

static unsigned multi_traits(const Context *settings)
{
    unsigned any = 0;
    unsigned all = ~0U;
    unsigned keyed = TRAIT_KEYED;
    size_t index;
    json_t *choice;

    json_array_foreach (json_object_get(settings, "writers"), index, choice) {
        unsigned traits = item_traits(ROLE_WRITER, json_object_get(choice, "write"));

        any |= traits;
        all &= traits;
        if ((traits & TRAIT_TRANSACTION) && !(traits & (TRAIT_OVERWRITES | TRAIT_KEYED)))
            keyed = 0;
    }
    return (any & TRAIT_TRANSACTION) | (all & TRAIT_OVERWRITES) | keyed;
}

static bool multi_describe(Env *env, Schema *columns, Error **error)
{
    g_autoptr(Multi) multi = multi_new(env);

    for (Branch *branch = multi->branches; branch < multi->end; branch++) {
        g_autoptr(Schema) own = schema_new();

        if (branch->type->describe && !branch->type->describe(&branch->env, own, error))
            return false;
        context_nest(env->plan, branch->prefix, branch->env.plan);
        for (uint32_t i = 0; i < own->count; i++) {
            if (schema_find(columns, own->fields[i].name, NULL) < 0)
                schema_add(columns, own->fields[i].name)->kind = own->fields[i].kind;
        }
    }
    return true;
}

static Chunk view_of(Branch *branch, const Chunk *chunk, Span span)
{
    Chunk view = *chunk;

    view.rows = branch_rows(branch, chunk, span);
    return view;
}

static bool multi_prepare(Env *env, const Chunk *sample, WriterPlan *plan, Error **error)
{
    g_autoptr(Multi) multi = multi_new(env);
    g_autofree Row *rows = g_memdup2(sample->rows, sample->count * sizeof(Row));
    Chunk routed = *sample;

    if (!multi_bind(multi, sample->schema, error))
        return false;
    routed.rows = rows;
    multi_route(multi, &routed);
    plan->staged = true;
    for (Branch *branch = multi->branches; branch < multi->end; branch++) {
        const Chunk view = view_of(branch, &routed, (Span){0, routed.count});
        WriterPlan own = {0};

        if (branch->type->prepare && !branch->type->prepare(&branch->env, &view, &own, error))
            return false;
        context_set_bool(branch->env.plan, "defers", own.staged);
        context_nest(env->plan, branch->prefix, branch->env.plan);
        plan->staged &= own.staged;
        plan->publishes |= own.staged || own.publishes;
        if (own.in_order)
            plan->in_order = own.in_order;
        plan->uneven |= own.uneven;
    }
    return true;
}

static void *multi_open(Env *env, const Schema *schema, const Context *state, Error **error)
{
    g_autoptr(Multi) multi = multi_new(env);

    if (!multi_bind(multi, schema, error))
        return NULL;
    for (Branch *branch = multi->branches; branch < multi->end; branch++) {
        branch->state = context_extract(state, branch->prefix);
        branch->writer = branch->type->open(&branch->env, schema, branch->state, error);
        if (!branch->writer)
            return NULL;
    }
    return g_steal_pointer(&multi);
}

/* A row that one writer rejects goes to none. */
static bool multi_encode(void *self, Chunk *chunk, Error **error)
{
    Multi *multi = self;
    Row *rows = chunk->rows;
    bool ok = true;

    multi_route(multi, chunk);
    for (Branch *branch = multi->branches; branch < multi->end; branch++) {
        uint32_t known = chunk->reject_count;

        if (!ok || !branch->type->encode)
            continue;
        chunk->rows = branch_rows(branch, chunk, (Span){0, chunk->count});
        ok = branch->type->encode(branch->writer, chunk, error);
        chunk->rows = rows;
        for (uint32_t i = known; i < chunk->reject_count; i++)
            rows[chunk->rejects[i].row].fate = ROW_REJECTED;
    }
    return ok;
}

static Outcome multi_write(void *self, const Chunk *chunk, Span rows, Refusal *refusal, Error **error)
{
    const Multi *multi = self;
    Outcome outcome = WRITE_OK;

    for (Branch *branch = multi->branches; branch < multi->end; branch++) {
        if (outcome != WRITE_OK || !branch->type->write)
            continue;
        const Chunk view = view_of(branch, chunk, rows);

        outcome = branch->type->write(branch->writer, &view, rows, refusal, error);
    }
    return outcome;
}

static bool multi_flush(void *self, const Chunk *chunk, Context *state, Error **error)
{
    const Multi *multi = self;

    json_object_clear(state);
    for (Branch *branch = multi->branches; branch < multi->end; branch++) {
        const Chunk view = view_of(branch, chunk, (Span){0, chunk->count});

        if (branch->type->flush && !branch->type->flush(branch->writer, &view, branch->state, error))
            return false;
        context_nest(state, branch->prefix, branch->state);
    }
    multi->branches->env.host->effects.deferred += multi_count_deferred(multi, chunk);
    return true;
}

static void multi_close(void *self)
{
    multi_free(self);
}

static bool publish_branch(Branch *branch, const Context *const *states, size_t count, Error **error)
{
    g_autoptr(GPtrArray) own = g_ptr_array_new_with_free_func((GDestroyNotify)json_decref);

    for (size_t i = 0; i < count; i++)
        g_ptr_array_add(own, context_extract(states[i], branch->prefix));
    return !branch->type->publish ||
           branch->type->publish(&branch->env, (const Context *const *)own->pdata, count, error);
}

/* What can still be rolled back goes first, so that a table's refusal leaves no file published. */
static bool multi_publish(Env *env, const Context *const *states, size_t count, Error **error)
{
    g_autoptr(Multi) multi = multi_new(env);

    for (int pass = 0; pass < 2; pass++) {
        for (Branch *branch = multi->branches; branch < multi->end; branch++) {
            bool early = item_traits(ROLE_WRITER, branch->env.settings) & TRAIT_TRANSACTION;

            if (early == (pass == 0) && !publish_branch(branch, states, count, error))
                return false;
        }
    }
    return true;
}

static bool multi_discard(Env *env, Error **error)
{
    g_autoptr(Multi) multi = multi_new(env);
    bool ok = true;

    for (Branch *branch = multi->branches; branch < multi->end; branch++) {
        if (branch->type->discard && !branch->type->discard(&branch->env, ok ? error : NULL))
            ok = false;
    }
    return ok;
}

const WriterType multi_writer = {
    {"multi", "Writes each row with several writers, or with those that a field chooses.", SETTINGS,
     multi_check, multi_traits},
    multi_describe,
    multi_prepare,
    multi_open,
    multi_encode,
    multi_write,
    multi_flush,
    multi_close,
    multi_publish,
    multi_discard,
};
