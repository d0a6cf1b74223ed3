#include "items/read/fixed_layout.h"

#include "items/read/files.h"

#define CODE_POINTS 0x110000

static const Setting COLUMN[] = {
    {"name", SETTING_TEXT, "The field's name. A column without one is filler, and is left out."},
    {"from", SETTING_NUMBER,
     "Its first position, counted from 1. Without it, it follows the previous column."},
    {"to", SETTING_NUMBER, "Its last position."},
    {"width", SETTING_NUMBER, "Its width, instead of `to`."},
    {0},
};

const Setting FIXED_COLUMNS_SETTINGS[] = {
    {"columns", SETTING_OBJECTS, "The fields of a record, and where they are.", .members = COLUMN},
    {0},
};

GArray *fixed_columns_parse(const json_t *columns, Error **error)
{
    g_autoptr(GArray) parsed = g_array_new(FALSE, FALSE, sizeof(Column));
    int64_t to = 0;
    size_t i;
    json_t *one;

    json_array_foreach (columns, i, one) {
        int64_t from = MIN(context_long(one, "from", to + 1), INT32_MAX) - 1;
        int64_t width = MIN(context_long(one, "width", 0), INT32_MAX);

        to = context_long(one, "to", from + width);
        if (from < 0 || to <= from || to > (int64_t)RECORD_LIMIT || (width > 0 && to != from + width)) {
            error_raise(
                error, ERROR_USAGE,
                "columns[%zu]: give a \"width\" or a \"to\"; positions count from 1 and include both ends",
                i);
            return NULL;
        }
        Column column = {context_string(one, "name"), (size_t)from, (size_t)to, -1};

        g_array_append_val(parsed, column);
    }
    return g_steal_pointer(&parsed);
}

struct Ruler {
    bool bytes;
    const char *encoding;
    uint8_t *sizes; /* with `bytes` and an encoding: of each character that was met, else NULL */
};

Ruler *ruler_new(const Context *settings)
{
    Ruler ruler = {strcmp(context_string(settings, "unit"), "bytes") == 0, files_encoding(settings)};

    if (ruler.bytes && ruler.encoding)
        ruler.sizes = g_malloc0(CODE_POINTS);
    return g_memdup2(&ruler, sizeof ruler);
}

void ruler_free(Ruler *ruler)
{
    g_free(ruler->sizes);
    g_free(ruler);
}

static size_t encoded_size(const char *text, const char *encoding)
{
    gsize size = 0;

    g_free(g_convert(text, -1, encoding, "UTF-8", NULL, &size, NULL));
    return size;
}

/* How many bytes a character took in the file. Comparing two of it with one leaves out a byte-order mark. */
static size_t stored_size(Ruler *self, const char *at, size_t len)
{
    gunichar c = g_utf8_get_char_validated(at, (gssize)len);

    if (c >= CODE_POINTS)
        return 1;
    if (!self->sizes[c]) {
        g_autofree char *twice = g_strdup_printf("%.*s%.*s", (int)len, at, (int)len, at);

        self->sizes[c] =
            (uint8_t)MAX(1, encoded_size(twice, self->encoding) - encoded_size(twice + len, self->encoding));
    }
    return self->sizes[c];
}

void ruler_advance(Ruler *ruler, Place *place, size_t units, const char *end)
{
    while (place->units < units && place->at < end) {
        const char *start = place->at;

        if (!ruler->sizes) {
            place->at = scan_unusual(start, start + MIN(units - place->units, (size_t)(end - start)));
            place->units += (size_t)(place->at - start);
            if (place->at > start)
                continue;
        }
        for (place->at++; place->at < MIN(end, g_utf8_next_char(start)) && (*place->at & 0xc0) == 0x80;)
            place->at++;
        size_t len = (size_t)(place->at - start);

        place->units += ruler->sizes ? stored_size(ruler, start, len) : ruler->bytes ? len : 1;
    }
}
