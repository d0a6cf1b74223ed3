#include "items/write/multi_route.h"

#include "items/registry.h"

/* Each writer has a load id of its own, since it names what the writer stages. */
static void branch_init(Branch *branch, const Env *env, size_t index)
{
    const Context *choice = json_array_get(json_object_get(env->settings, "writers"), index);
    Context *settings = json_deep_copy(json_object_get(choice, "write"));
    g_autofree char *identity = g_strdup_printf("%s/%zu", env->load_id, index);

    *branch = (Branch){choice, (const WriterType *)registry_find(ROLE_WRITER, settings, NULL), *env};
    g_snprintf(branch->prefix, sizeof branch->prefix, "%zu.", index);
    if (item_traits(ROLE_WRITER, settings) & TRAIT_TRANSACTION)
        context_set_string(settings, "connection", context_string(env->settings, "connection"));
    branch->env.settings = settings;
    branch->env.plan = context_extract(env->plan, branch->prefix);
    branch->defers = context_bool(branch->env.plan, "defers");
    branch->env.load_id = g_compute_checksum_for_string(G_CHECKSUM_MD5, identity, -1);
    for (size_t lane = 0; lane < CHUNK_LANES; lane++) {
        branch->rows[lane] = g_array_new(FALSE, FALSE, sizeof(Row));
        branch->takes[lane] = g_array_new(FALSE, FALSE, sizeof(bool));
    }
}

Multi *multi_new(const Env *env)
{
    size_t count = json_array_size(json_object_get(env->settings, "writers"));
    Multi *multi = g_new(Multi, 1);

    multi->branches = g_new(Branch, count);
    multi->end = multi->branches + count;
    for (size_t i = 0; i < count; i++)
        branch_init(&multi->branches[i], env, i);
    return multi;
}

void multi_free(Multi *multi)
{
    for (Branch *branch = multi->branches; branch < multi->end; branch++) {
        g_clear_pointer(&branch->writer, branch->type->close);
        g_clear_pointer(&branch->condition, condition_free);
        json_decref((Context *)branch->env.settings);
        json_decref(branch->env.plan);
        json_decref(branch->state);
        g_free((char *)branch->env.load_id);
        for (size_t lane = 0; lane < CHUNK_LANES; lane++) {
            g_array_unref(branch->rows[lane]);
            g_array_unref(branch->takes[lane]);
        }
    }
    g_free(multi->branches);
    g_free(multi);
}

bool multi_bind(Multi *multi, const Schema *schema, Error **error)
{
    for (Branch *branch = multi->branches; branch < multi->end; branch++) {
        const char *name = context_string(branch->choice, "field");
        int field = name ? field_find(schema, name, error) : 0;

        if (field < 0)
            return false;
        branch->field = (uint32_t)field;
        branch->otherwise = context_bool(branch->choice, "otherwise");
        if (name)
            branch->condition =
                condition_new(CONDITION_EQUALS, json_object_get(branch->choice, "values"), error);
        if (name && !branch->condition)
            return false;
    }
    return true;
}

static bool route_row(Multi *multi, const Chunk *chunk, uint32_t row)
{
    bool chosen = false;
    bool taken = false;

    for (Branch *branch = multi->branches; branch < multi->end; branch++) {
        bool *takes = &g_array_index(branch->takes[chunk->lane], bool, row);

        *takes = true;
        if (branch->condition && condition_test(branch->condition, chunk, row, branch->field, takes, NULL))
            chosen |= *takes;
    }
    for (Branch *branch = multi->branches; branch < multi->end; branch++) {
        bool *takes = &g_array_index(branch->takes[chunk->lane], bool, row);

        if (branch->otherwise)
            *takes = !chosen;
        taken |= *takes;
    }
    return taken;
}

void multi_route(Multi *multi, Chunk *chunk)
{
    for (Branch *branch = multi->branches; branch < multi->end; branch++) {
        g_array_set_size(branch->rows[chunk->lane], chunk->count);
        g_array_set_size(branch->takes[chunk->lane], chunk->count);
    }
    for (uint32_t row = 0; row < chunk->count; row++) {
        if (chunk->rows[row].fate == ROW_LIVE && !route_row(multi, chunk, row))
            chunk->rows[row].fate = ROW_FILTERED;
    }
}

Row *branch_rows(Branch *branch, const Chunk *chunk, Span span)
{
    Row *rows = (Row *)branch->rows[chunk->lane]->data;

    for (uint32_t i = span.from; i < span.to; i++) {
        rows[i] = chunk->rows[i];
        if (rows[i].fate == ROW_LIVE && !g_array_index(branch->takes[chunk->lane], bool, i))
            rows[i].fate = ROW_FILTERED;
    }
    return rows;
}

uint32_t multi_count_deferred(const Multi *multi, const Chunk *chunk)
{
    uint32_t count = 0;

    for (uint32_t row = 0; row < chunk->count; row++) {
        bool deferred = chunk->rows[row].fate == ROW_LIVE;

        for (const Branch *branch = multi->branches; deferred && branch < multi->end; branch++)
            deferred = branch->defers || !g_array_index(branch->takes[chunk->lane], bool, row);
        count += deferred;
    }
    return count;
}
