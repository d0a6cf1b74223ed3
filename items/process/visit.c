#include "items/process/visit.h"

typedef struct {
    Visitor visitor;
    GArray *fields;
} Visiting;

void *visit_open(const Env *env, Schema *schema, Visitor visitor, Error **error)
{
    Visiting *self = g_new(Visiting, 1);

    *self = (Visiting){visitor, fields_find(schema, json_object_get(env->settings, "fields"), error)};
    if (!self->fields) {
        visit_close(self);
        return NULL;
    }
    for (guint i = 0; visitor.makes_text && i < self->fields->len; i++)
        schema->fields[g_array_index(self->fields, uint32_t, i)].kind = FIELD_TEXT;
    return self;
}

bool visit_apply(void *self, Chunk *chunk, Error **error G_GNUC_UNUSED)
{
    const Visitor *visitor = &((Visiting *)self)->visitor;
    const GArray *fields = ((Visiting *)self)->fields;

    for (uint32_t row = 0; row < chunk->count; row++) {
        for (guint i = 0; i < fields->len && chunk->rows[row].fate == ROW_LIVE; i++) {
            uint32_t field = g_array_index(fields, uint32_t, i);
            g_autoptr(Error) problem = NULL;

            if (visitor->skips_null && cell_is_null(chunk_cells(chunk, row)[field]))
                continue;
            if (!visitor->visit(visitor->state, chunk, row, field, &problem))
                field_reject(chunk, row, field, problem);
        }
    }
    return true;
}

void visit_close(void *self)
{
    Visiting *visiting = self;

    if (visiting->visitor.release)
        visiting->visitor.release(visiting->visitor.state);
    g_clear_pointer(&visiting->fields, g_array_unref);
    g_free(visiting);
}
