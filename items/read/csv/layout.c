#include "items/read/csv/layout.h"

#include "core/names.h"
#include "items/read/files.h"

#define SEP_LINE_SIZE 64

/* Excel's first line `sep=;`, which may be quoted or padded with that separator. */
static bool take_sep_line(Cursor *cursor, Dialect *dialect, Error **error)
{
    Window start;
    Record line;

    if (!cursor_peek(cursor, SEP_LINE_SIZE, &start, error))
        return false;
    g_autofree char *text = g_strndup(start.at, (size_t)(scan_line_end(start.at, start.end) - start.at));
    const char *sep = text + (*text == '"');

    if (g_ascii_strncasecmp(sep, "sep=", 4) != 0 || !(g_ascii_ispunct(sep[4]) || sep[4] == '\t') ||
        sep[4] == '"' || sep[5 + strspn(sep + 5, (char[]){sep[4], '"', ' ', '\0'})] != '\0')
        return true;
    if (!dialect->delimiter && sep[4] != dialect->quote && sep[4] != dialect->escape)
        dialect->delimiter = sep[4];
    return cursor_next(cursor, frame_line, NULL, &line, error);
}

/* The folded names that a header can be recognised by. */
static GHashTable *expected_names(const Env *env)
{
    GHashTable *names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const json_t *columns = json_object_get(env->settings, "columns");
    size_t i;
    json_t *name;

    json_array_foreach (columns ? columns : fields_of(env), i, name)
        g_hash_table_add(names, name_fold(json_string_value(name)));
    for (i = 0; env->wanted && i < env->wanted->count; i++)
        g_hash_table_add(names, name_fold(env->wanted->fields[i].name));
    return names;
}

/* By shape alone: a title has one cell, or is narrower than the table and set apart from it. */
static guint first_below_titles(const Sample *sample)
{
    guint first = 0;
    bool only_titles = true;

    for (guint i = 0; i + 1 < sample->rows->len; i++) {
        const SampleRow *row = sample_row(sample, i);

        if (row->record.kind != RECORD_DATA || row->used >= sample->width ||
            (row->filled > 1 && row->used >= sample_row(sample, i + 1)->used &&
             row->cells->len >= sample->width))
            break;
        only_titles = only_titles && row->filled == 1;
        if (sample_row(sample, i + 1)->filled > row->filled &&
            (only_titles || sample_row(sample, i + 1)->after_gap))
            first = i + 1;
    }
    return first;
}

/* The row that has the most expected names. Below other lines, most of its cells must be such names. */
static guint likely_header(const Sample *sample)
{
    guint best = first_below_titles(sample);

    for (guint i = 0; i < sample->rows->len; i++) {
        const SampleRow *row = sample_row(sample, i);

        if (row->matches > sample_row(sample, best)->matches && (i == 0 || 2 * row->matches > row->filled))
            best = i;
    }
    return best;
}

/* How well a delimiter fits: first by the header's names or the known number of fields, then by how many rows
 * it cuts alike, then by how many have sound quoting. It is 0 for one that cuts nothing. */
static guint64 score(const Layout *layout, size_t known_width)
{
    const Sample *sample = layout->sample;
    const SampleRow *header = layout->header >= 0 ? sample_row(sample, (guint)layout->header) : NULL;
    guint width = header ? header->cells->len : sample->width;
    guint64 fit = header ? header->matches : 0;
    guint64 alike = 0;
    guint64 sound = 0;

    if (!header && known_width == 1)
        return 0;
    for (guint i = 0; i < sample->rows->len; i++) {
        const SampleRow *row = sample_row(sample, i);

        fit += !header && row->used <= known_width && known_width <= row->cells->len;
        alike += width > 1 && row->cells->len == width;
        sound += width > 1 && row->cells->len > 0;
    }
    return fit << 32 | alike << 16 | sound;
}

/* No other delimiter can do better than one that cuts a header into nothing but expected names. */
static bool is_certain(const Layout *layout)
{
    return layout->header >= 0 && sample_row_is_all_names(sample_row(layout->sample, (guint)layout->header));
}

static bool choose_delimiter(const Env *env, Cursor *cursor, Dialect dialect, Layout *best, Error **error)
{
    g_autoptr(GHashTable) expected = expected_names(env);
    const json_t *columns = json_object_get(env->settings, "columns");
    size_t known_width = columns ? json_array_size(columns) : env->wanted ? env->wanted->count : 0;
    bool headless = json_is_false(json_object_get(env->settings, "header"));
    const char given[] = {dialect.delimiter, '\0'};
    char rival = '\0';

    for (const char *candidate = *given ? given : ",\t;|"; *candidate && !is_certain(best); candidate++) {
        dialect.delimiter = *candidate;
        g_autoptr(Sample) sample = sample_take(cursor, dialect, expected, error);

        if (!sample)
            return false;
        Layout layout = {sample, headless || sample->rows->len == 0 ? -1 : (int)likely_header(sample)};
        guint64 points = score(&layout, known_width);
        bool tie = best->sample && points == score(best, known_width) && (points & G_MAXUINT32) > 0;

        /* A tab hardly occurs by chance, as a comma does in `1,5`. */
        if (!best->sample || points > score(best, known_width) || (tie && *candidate == '\t')) {
            sample = best->sample;
            *best = layout;
            rival = '\0';
        } else if (tie && best->sample->dialect.delimiter != '\t') {
            rival = *candidate;
        }
    }
    return !rival || error_set(error, ERROR_USAGE,
                               "%s: the fields could be separated by \"%c\" or by \"%c\"; set \"delimiter\"",
                               cursor->source.name, best->sample->dialect.delimiter, rival);
}

/* Nothing that may be data is passed over on a guess. */
static bool confirm_header(const Env *env, const char *name, Layout *layout, Error **error)
{
    const SampleRow *header = sample_row(layout->sample, (guint)layout->header);
    const SampleRow *above = layout->header > 0 ? header - 1 : NULL;
    bool has_columns = json_object_get(env->settings, "columns") != NULL;
    bool sure = json_object_get(env->settings, "header") ||
                (header->matches > 0 && (!has_columns || 2 * header->matches > header->filled));

    if (!sure && has_columns && header->has_value) {
        layout->header = -1;
        return true;
    }
    if (header->record.kind != RECORD_DATA)
        return error_set(error, ERROR_FAILED, AT_LINE "in the header, %s", name, header->record.line,
                         header->record.fault);
    if (!sure && (has_columns || header->has_value))
        return error_set(
            error, ERROR_USAGE,
            AT_LINE "this line %s; set \"header\" to false to load it, or to true if it is the header", name,
            header->record.line,
            has_columns ? "does not name the \"columns\"" : "looks like data, not like column names");
    if (above && !header->after_gap && above->has_value && above->used >= header->used)
        return error_set(error, ERROR_USAGE,
                         AT_LINE
                         "the header comes after lines that look like data; move it to the top, or set "
                         "\"skip_lines\" to leave them out",
                         name, header->record.line);
    if (above)
        env_note(env, AT_LINE "took this line as the header, and the lines above as a title", name,
                 header->record.line);
    return true;
}

/* Spaces that follow every delimiter, in the header too, belong to the delimiter rather than to the text. */
static bool needs_trim(const Env *env, const Layout *layout)
{
    const Sample *sample = layout->sample;
    guint header = (guint)layout->header;
    bool spaced = !json_object_get(env->settings, "trim") && layout->header >= 0 &&
                  header + 1 < sample->rows->len && sample_row(sample, header)->spaced > 0;

    for (guint i = header; spaced && i < sample->rows->len; i++)
        spaced = sample_row(sample, i)->tight == 0;
    return spaced;
}

bool layout_find(const Env *env, Cursor *cursor, Layout *layout, Error **error)
{
    Dialect dialect = dialect_of(env->settings);

    *layout = (Layout){NULL, -1};
    bool ok = take_sep_line(cursor, &dialect, error) && choose_delimiter(env, cursor, dialect, layout, error);

    if (ok && needs_trim(env, layout)) {
        env_note(env, "%s: a space follows each delimiter, so fields are trimmed", cursor->source.name);
        dialect = layout->sample->dialect;
        dialect.trim = true;
        sample_free(layout->sample);
        *layout = (Layout){NULL, -1};
        ok = choose_delimiter(env, cursor, dialect, layout, error);
    }
    if (ok && (layout->header < 0 || confirm_header(env, cursor->source.name, layout, error)))
        return true;
    g_clear_pointer(&layout->sample, sample_free);
    return false;
}
