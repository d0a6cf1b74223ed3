/* The `trim` processor. */
#include "items/process/visit.h"

static const Setting SETTINGS[] = {
    {"fields", SETTING_TEXTS, "The fields to trim. Without it, all of them."},
    {0},
};

static bool trim(void *unused G_GNUC_UNUSED, Chunk *chunk, uint32_t row, uint32_t field,
                 Error **error G_GNUC_UNUSED)
{
    Cell *cell = &chunk_cells(chunk, row)[field];

    *cell = cell_trimmed(chunk, *cell);
    return true;
}

static void *trim_open(Env *env, Schema *schema, Error **error)
{
    return visit_open(env, schema, (Visitor){trim, .skips_null = true}, error);
}

const ProcessorType trim_processor = {
    {"trim", "Removes white space, no-break spaces included, from both ends of values.", SETTINGS},
    trim_open,
    visit_apply,
    visit_close,
};
