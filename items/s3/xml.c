#include "items/s3/xml.h"

typedef struct {
    json_t *flat;
    GString *text; /* since the last tag */
} Flattener;

static void on_text(GMarkupParseContext *context G_GNUC_UNUSED, const char *text, gsize len, void *data,
                    GError **error G_GNUC_UNUSED)
{
    g_string_append_len(g_string_truncate(((Flattener *)data)->text, 0), text, (gssize)len);
}

static void on_end(GMarkupParseContext *context G_GNUC_UNUSED, const char *name, void *data,
                   GError **error G_GNUC_UNUSED)
{
    Flattener *self = data;

    if (!json_object_get(self->flat, name))
        json_object_set_new(self->flat, name, json_array());
    json_array_append_new(json_object_get(self->flat, name), json_text(self->text->str));
    g_string_truncate(self->text, 0);
}

json_t *xml_flatten(const GString *document)
{
    static const GMarkupParser parser = {.end_element = on_end, .text = on_text};
    g_autoptr(json_t) flat = json_object();
    g_autoptr(GString) text = g_string_new(NULL);
    Flattener self = {flat, text};
    g_autoptr(GMarkupParseContext) context = g_markup_parse_context_new(&parser, 0, &self, NULL);

    return g_markup_parse_context_parse(context, document->str, (gssize)document->len, NULL) &&
                   g_markup_parse_context_end_parse(context, NULL)
               ? g_steal_pointer(&flat)
               : NULL;
}

const char *xml_text(const json_t *flat, const char *name, size_t index)
{
    return context_string_at(json_object_get(flat, name), index);
}
