#include "items/read/csv/survey.h"

#include "core/chunk.h"
#include "items/read/csv/layout.h"

static json_t *numbered_name(guint index)
{
    return json_sprintf("column%u", index + 1);
}

static bool column_has_data(const Layout *layout, guint column)
{
    for (guint i = (guint)(layout->header + 1); i < layout->sample->rows->len; i++) {
        const GPtrArray *cells = sample_row(layout->sample, i)->cells;

        if (column < cells->len && *(char *)cells->pdata[column])
            return true;
    }
    return false;
}

/* The name of each position in a record, with null for an empty column. */
static json_t *names_of(const Env *env, const Layout *layout)
{
    const json_t *columns = json_object_get(env->settings, "columns");
    const SampleRow *header = layout->header >= 0 ? sample_row(layout->sample, (guint)layout->header) : NULL;
    json_t *names = json_array();

    if (columns && !header) {
        json_array_extend(names, (json_t *)columns);
    } else if (header) {
        for (guint i = 0; i < header->used; i++) {
            const char *name = header->cells->pdata[i];

            json_array_append_new(names, *name                        ? json_text(name)
                                         : column_has_data(layout, i) ? numbered_name(i)
                                                                      : json_null());
        }
    } else if (env->wanted && env->wanted->count > 0) {
        for (guint i = 0; i < env->wanted->count; i++)
            json_array_append_new(names, json_text(env->wanted->fields[i].name));
    } else {
        for (guint i = 0; i < layout->sample->width; i++)
            json_array_append_new(names, numbered_name(i));
    }
    return names;
}

/* Where each name is among `fields`, or NULL unless they are the same names. */
static json_t *order_of(const json_t *names, const json_t *fields)
{
    g_autoptr(Schema) schema = schema_new();
    g_autoptr(json_t) order = json_array();
    size_t found = 0;
    size_t i;
    json_t *name;

    json_array_foreach (fields, i, name)
        schema_add(schema, json_string_value(name));
    json_array_foreach (names, i, name) {
        int field = -1;

        if (json_is_string(name)) {
            bool in_place = json_equal(name, json_array_get(fields, found)) && !schema->fields[found].dropped;

            field = in_place ? (int)found : schema_find(schema, json_string_value(name), NULL);
            if (field < 0)
                return NULL;
            schema->fields[field].dropped = true;
            found++;
        }
        json_array_append_new(order, json_integer(field));
    }
    return found == schema->count ? g_steal_pointer(&order) : NULL;
}

/* The first file that has names gives the fields, and each later one must have the same in any order.
 * `columns` rename a header by position, unless it has the same names. */
static bool map_names(const Env *env, const char *source, json_t *names, Context *file, Error **error)
{
    json_t *columns = json_object_get(env->settings, "columns");
    json_t *fields = fields_of(env);
    size_t i;
    json_t *name;

    if (json_array_size(fields) == 0) {
        json_array_foreach (columns ? columns : names, i, name) {
            if (json_is_string(name))
                json_array_append(fields, name);
        }
    }
    json_t *order = json_equal(names, fields) ? NULL : order_of(names, fields);

    if (order || json_equal(names, fields) ||
        (columns && json_array_size(names) == json_array_size(columns))) {
        json_object_set_new(file, "order", order);
        return true;
    }
    g_autofree char *has = json_format(names);
    g_autofree char *expected = json_format(fields);

    return error_set(error, ERROR_FAILED, "%s has the columns %s, but %s %s", source, has,
                     columns ? "\"columns\" lists" : "the files before it have", expected);
}

/* One empty field too many can be a shifted row, so empty columns at the end are allowed only where the
 * header has them too, or each of several first records. */
static size_t most_fields(const Layout *layout, size_t least)
{
    const Sample *sample = layout->sample;
    guint first = (guint)(layout->header + 1);
    size_t in_header = first > 0 ? sample_row(sample, first - 1)->cells->len : least;
    bool everywhere = sample->rows->len >= first + 2;

    for (guint i = first; i < sample->rows->len; i++)
        everywhere = everywhere && sample_row(sample, i)->cells->len == sample->width &&
                     sample_row(sample, i)->used <= least;
    return MAX(in_header, everywhere ? sample->width : 0);
}

/* Moves the cursor past the header, and keeps its text for files of rejected records. */
static bool pass_header(const Env *env, Cursor *cursor, const Layout *layout, Error **error)
{
    int64_t offset = sample_row(layout->sample, (guint)layout->header)->record.offset;
    CsvFramer framer = {layout->sample->dialect};
    Record record;

    do {
        if (!cursor_next(cursor, csv_frame, &framer, &record, error))
            return false;
    } while (record.offset < offset);
    if (!context_string(env->plan, "header")) {
        g_autofree char *text = g_strndup(record.text, record.len);

        context_set_string(env->plan, "header", text);
    }
    return true;
}

bool csv_survey(const Env *env, Cursor *cursor, Context *file, Error **error)
{
    Layout layout;

    if (!layout_find(env, cursor, &layout, error))
        return false;
    g_autoptr(Sample) sample = layout.sample;
    g_autoptr(json_t) names = names_of(env, &layout);
    size_t least = json_array_size(names);
    size_t most = most_fields(&layout, least);

    context_set_long(file, "delimiter", sample->dialect.delimiter);
    context_set_bool(file, "trim", sample->dialect.trim);
    if (sample->rows->len == 0 && !json_object_get(env->settings, "columns"))
        return true;
    if (!fields_check_count(cursor->source.name, least, error))
        return false;
    context_set_long(file, "least", (int64_t)least);
    context_set_long(file, "most", (int64_t)most);
    return map_names(env, cursor->source.name, names, file, error) &&
           (layout.header < 0 || pass_header(env, cursor, &layout, error));
}
