#include "core/chunk.h"
#include "core/names.h"

/* A schema with the folded form of each name, so that matching n names folds n of them rather than n². */
typedef struct {
    Schema schema;
    GPtrArray *folded;
} FoldedSchema;

static GPtrArray *folded_names(const Schema *schema)
{
    return ((const FoldedSchema *)schema)->folded;
}

Schema *schema_new(void)
{
    FoldedSchema *self = g_new0(FoldedSchema, 1);

    self->folded = g_ptr_array_new_with_free_func(g_free);
    return &self->schema;
}

void schema_free(Schema *schema)
{
    for (uint32_t i = 0; i < schema->count; i++)
        g_free(schema->fields[i].name);
    g_free(schema->fields);
    g_ptr_array_unref(folded_names(schema));
    g_free(schema);
}

Field *schema_add(Schema *schema, const char *name)
{
    schema->fields = g_renew(Field, schema->fields, schema->count + 1);
    schema->fields[schema->count] = (Field){.name = g_strdup(name)};
    g_ptr_array_add(folded_names(schema), name_fold(name));
    return &schema->fields[schema->count++];
}

void schema_rename(Schema *schema, uint32_t field, const char *name)
{
    g_autofree char *old_name = schema->fields[field].name;
    g_autofree char *old_folded = folded_names(schema)->pdata[field];

    schema->fields[field].name = g_strdup(name);
    folded_names(schema)->pdata[field] = name_fold(name);
}

char *schema_list(const Schema *schema)
{
    GString *list = g_string_new(NULL);

    for (uint32_t i = 0; i < schema->count; i++) {
        if (!schema->fields[i].dropped)
            g_string_append_printf(list, "%s%s", list->len ? ", " : "", schema->fields[i].name);
    }
    return g_string_free(list, FALSE);
}

int schema_find(const Schema *schema, const char *name, Error **error)
{
    g_autofree char *folded = name_fold(name);
    int best = -1;
    int rival = -1;
    bool best_is_exact = false;

    for (uint32_t i = 0; i < schema->count; i++) {
        if (schema->fields[i].dropped || strcmp(folded, folded_names(schema)->pdata[i]) != 0)
            continue;
        bool exact = strcmp(name, schema->fields[i].name) == 0;

        if (best < 0 || (exact && !best_is_exact)) {
            best = (int)i;
            best_is_exact = exact;
            rival = -1;
        } else if (exact == best_is_exact) {
            rival = (int)i;
        }
    }
    if (rival >= 0) {
        error_raise(error, ERROR_USAGE, "\"%s\" could mean \"%s\" or \"%s\"; rename one of them", name,
                    schema->fields[best].name, schema->fields[rival].name);
        return -1;
    }
    if (best < 0 && error) {
        g_autofree char *list = schema_list(schema);

        error_raise(error, ERROR_NOT_FOUND, "\"%s\" is not among: %s", name, list);
    }
    return best;
}
