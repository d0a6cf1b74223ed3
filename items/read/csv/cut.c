#include "items/read/csv/cut.h"

#include "core/chunk.h"
#include "items/read/fields.h"

void csv_cutter_init(CsvCutter *cutter, Dialect dialect, const Context *settings)
{
    const json_t *nulls = json_object_get(settings, "null");
    size_t i;
    json_t *text;

    *cutter = (CsvCutter){.dialect = dialect, .empty_is_null = !nulls, .nulls = g_ptr_array_new()};
    json_array_foreach (nulls, i, text) {
        if (json_string_length(text) == 0)
            cutter->empty_is_null = true;
        else
            g_ptr_array_add(cutter->nulls, (void *)json_string_value(text));
    }
}

void csv_cutter_clear(CsvCutter *cutter)
{
    g_ptr_array_unref(cutter->nulls);
}

/* `at` to `end` is what stands between a field's quotes. */
static Cell unescape(const Dialect *dialect, const char *at, const char *end, Chunk *chunk)
{
    char quote = dialect->quote;
    char escape = dialect->escape;
    char *start = chunk_reserve(chunk, (size_t)(end - at));
    char *out = start;

    for (const char *mark; (mark = scan_for(at, end, quote, escape, escape, escape)) < end; at = mark + 1) {
        out = mempcpy(out, at, (size_t)(mark - at));
        mark += mark[1] == quote || mark[1] == escape;
        *out++ = *mark;
    }
    out = mempcpy(out, at, (size_t)(end - at));
    Cell cell = {(uint32_t)chunk->used, (uint32_t)(out - start)};

    chunk->used += cell.len;
    return cell;
}

/* Gives the end of the quoted field that starts at `at`. */
static const char *quoted_end(const Dialect *dialect, const char *at, const char *end, bool *escaped)
{
    char quote = dialect->quote;
    char escape = dialect->escape;

    for (at++; (at = scan_for(at, end, quote, escape, escape, escape)) + 1 < end;) {
        bool pair = at[1] == quote || (*at == escape && at[1] == escape);

        if (!pair && *at == quote)
            break;
        *escaped |= pair;
        at += 1 + pair;
    }
    return at + 1;
}

static Cell bare_cell(const CsvCutter *self, const char *at, Cell cell)
{
    for (; cell.len > 0 && dialect_trims(&self->dialect, at[cell.len - 1]);)
        cell.len--;
    for (guint i = 0; i < self->nulls->len; i++) {
        if (strlen(self->nulls->pdata[i]) == cell.len && memcmp(self->nulls->pdata[i], at, cell.len) == 0)
            return CELL_NULL;
    }
    return cell.len == 0 && self->empty_is_null ? CELL_NULL : cell;
}

/* Field by field, for records with quotes and for settings that need a look at each value. */
static size_t cut_fields(CsvCutter *self, const Record *record, Chunk *chunk, Cell raw, Cell *cells,
                         size_t room)
{
    const Dialect *dialect = &self->dialect;
    const char *end = record->text + record->len;
    char delimiter = dialect->delimiter;
    size_t count = 0;

    for (const char *at = record->text;; at++) {
        while (at < end && dialect_trims(dialect, *at))
            at++;
        const char *start = at;
        bool quoted = at < end && *at == dialect->quote;
        bool escaped = false;

        at = quoted ? quoted_end(dialect, at, end, &escaped)
                    : scan_for(at, end, delimiter, delimiter, delimiter, delimiter);
        Cell cell = {raw.at + (uint32_t)(start - record->text), (uint32_t)(at - start)};

        if (count < room && !quoted)
            cells[count] = bare_cell(self, start, cell);
        else if (count < room)
            cells[count] =
                escaped ? unescape(dialect, start + 1, at - 1, chunk) : (Cell){cell.at + 1, cell.len - 2};
        count++;
        while (at < end && *at != delimiter)
            at++;
        if (at >= end)
            return count;
    }
}

static inline Cell plain_cell(uint32_t from, uint32_t to)
{
    return from == to ? CELL_NULL : (Cell){from, to - from};
}

size_t csv_cut(CsvCutter *cutter, const Record *record, Chunk *chunk, Cell raw, Cell *cells, size_t room)
{
    char delimiter = cutter->dialect.delimiter;
    uint32_t from = raw.at;
    size_t count = 0;

    if (record->quoted || cutter->dialect.trim || cutter->nulls->len > 0 || !cutter->empty_is_null)
        return cut_fields(cutter, record, chunk, raw, cells, room);
    for (uint32_t block = 0; block < raw.len; block += SCAN_WIDTH) {
        uint32_t mask = scan_mask(record->text + block, delimiter, delimiter, delimiter, delimiter);

        if (raw.len - block < SCAN_WIDTH)
            mask &= (1U << (raw.len - block)) - 1;
        for (; mask; mask &= mask - 1, count++) {
            uint32_t to = raw.at + block + (uint32_t)__builtin_ctz(mask);

            if (G_LIKELY(count < room))
                cells[count] = plain_cell(from, to);
            from = to + 1;
        }
    }
    if (count < room)
        cells[count] = plain_cell(from, raw.at + raw.len);
    return count + 1;
}

GPtrArray *csv_cut_texts(Dialect dialect, const Record *record)
{
    const Schema no_fields = {0};
    g_autoptr(Chunk) chunk = chunk_new(&no_fields, 0);
    size_t room = MIN(record->len, FIELD_LIMIT) + 1;
    g_autofree Cell *cells = g_new(Cell, room);
    GPtrArray *texts = g_ptr_array_new_with_free_func(g_free);
    CsvCutter cutter;

    csv_cutter_init(&cutter, dialect, NULL);
    size_t count = csv_cut(&cutter, record, chunk, chunk_put(chunk, record->text, record->len), cells, room);

    for (size_t i = 0; i < MIN(count, room); i++) {
        char *text =
            g_utf8_make_valid(chunk_text(chunk, cells[i]), cell_is_null(cells[i]) ? 0 : cells[i].len);

        g_ptr_array_add(texts, g_strstrip(text));
    }
    csv_cutter_clear(&cutter);
    return texts;
}
