/* Reads one range of the planned files into chunks. */
#include "items/read/files.h"

#include "core/log.h"
#include "items/read/inspect.h"

typedef struct {
    const Format *format;
    void *state;
    const Env *env;
    bool is_range; /* from `split`, rather than a look at the input while planning */

    size_t index, end_index;
    Mark mark;          /* where the cursor is to be opened */
    int64_t end_offset; /* in the file at `end_index` */

    /* Of the file at `index`, once it is open. */
    Cursor *cursor;
    int64_t stop;
    TextQuality quality;
    int64_t blank_rows;
} FileReader;

void *files_open(const Format *format, Env *env, const Context *position, Schema *schema, Error **error)
{
    size_t index = (size_t)context_long(position, "file", 0);
    bool is_range = json_object_get(position, "offset") != NULL;
    FileReader self = {
        .format = format,
        .env = env,
        .is_range = is_range,
        .index = index,
        .mark = files_start(is_range ? position : files_entry(env, index)),
        .end_index = (size_t)context_long(position, "end_file", (int64_t)files_count(env) - 1),
        .end_offset = context_long(position, "end_offset", INT64_MAX),
    };

    self.state = fields_add(env, schema, error) ? format->open(env, error) : NULL;
    return self.state ? g_memdup2(&self, sizeof self) : NULL;
}

void files_close(void *reader)
{
    FileReader *self = reader;

    g_clear_pointer(&self->cursor, cursor_close);
    self->format->close(self->state);
    g_free(self);
}

static bool begin_file(FileReader *self, Error **error)
{
    const Context *file = files_entry(self->env, self->index);

    self->stop = MIN(context_long(file, "end", INT64_MAX),
                     self->index == self->end_index ? self->end_offset : INT64_MAX);
    self->quality = (TextQuality)context_long(file, "text", TEXT_UNCHECKED);
    self->blank_rows = 0;
    if (self->format->begin)
        self->format->begin(self->state, file);
    self->cursor = files_cursor(self->env, self->index, self->mark, error);
    return self->cursor != NULL;
}

static bool end_file(FileReader *self, Error **error)
{
    g_autoptr(Cursor) cursor = g_steal_pointer(&self->cursor);

    if (!cursor_check(cursor, error))
        return false;
    if (self->stop != INT64_MAX && cursor->mark.offset != self->stop)
        return error_set(error, ERROR_FAILED, AT_LINE "a partition did not end where the next one starts",
                         cursor->source.name, cursor->mark.line);
    if (self->is_range && self->blank_rows > 0)
        log_info("%s: filtered %" G_GINT64_FORMAT " blank row%s", cursor->source.name, self->blank_rows,
                 self->blank_rows == 1 ? "" : "s");
    self->mark = files_start(files_entry(self->env, ++self->index));
    return true;
}

/* Marks a record as bad if it holds what no text may. */
static bool check_text(const FileReader *self, Record *record, Error **error)
{
    const char *end = record->text + record->len;
    int64_t wide = 0;
    const char *flaw = text_find_flaw(record->text, end, &wide);

    if (flaw == end)
        return true;
    if (*flaw && self->quality != TEXT_DAMAGED)
        return inspect_refuse(&self->cursor->source, record->line, error);
    record->kind = RECORD_BAD;
    record->fault =
        *flaw ? "the record is not valid UTF-8, unlike most of the file; repair it, or set \"encoding\""
              : "the record holds a NUL byte, which text cannot; remove it";
    return true;
}

static void add_row(FileReader *self, const Record *record, Chunk *chunk)
{
    uint32_t row = chunk_add_row(chunk, (uint32_t)self->index, (uint64_t)record->line);

    memcpy(chunk_reserve(chunk, record->len), record->text, record->len);
    chunk->rows[row].offset = (uint64_t)record->offset;
    chunk->rows[row].raw = (Cell){(uint32_t)chunk->used, (uint32_t)record->len};
    chunk->used += record->len;
    if (G_UNLIKELY(record->kind == RECORD_BAD)) {
        chunk_reject(chunk, row, REJECT_PARSE, NULL, "%s", record->fault);
    } else if (G_UNLIKELY(!self->format->cut(self->state, record, chunk, row))) {
        chunk->rows[row].fate = ROW_FILTERED;
        self->blank_rows++;
    }
}

/* Reads until the chunk is full or the range has no more of this file. */
static bool read_file(FileReader *self, Chunk *chunk, Error **error)
{
    Cursor *cursor = self->cursor;
    Record record;
    Window rest;

    while (cursor->mark.offset < self->stop) {
        if (chunk_full(chunk)) {
            self->mark = cursor->mark;
            return cursor_peek(cursor, 1, &rest, error) && (rest.at < rest.end || end_file(self, error));
        }
        if (!cursor_next(cursor, self->format->frame, self->state, &record, error))
            return false;
        if (record.kind == RECORD_NONE)
            break;
        if (record.kind == RECORD_COMMENT)
            continue;
        if (self->quality != TEXT_CLEAN && !check_text(self, &record, error))
            return false;
        add_row(self, &record, chunk);
    }
    return end_file(self, error);
}

/* A range that ends where a file's records start has nothing of that file. */
static bool is_done(const FileReader *self)
{
    return self->index > self->end_index ||
           (self->index == self->end_index && self->mark.offset >= self->end_offset);
}

bool files_read(void *reader, Chunk *chunk, Context *position, bool *done, Error **error)
{
    FileReader *self = reader;

    while (!is_done(self) && !chunk_full(chunk)) {
        if ((!self->cursor && !begin_file(self, error)) || !read_file(self, chunk, error))
            return false;
    }
    if (!json_object_get(position, "size"))
        files_measure(self->env, position);
    int64_t in_later_files =
        context_long(position, "left", 0) - files_unread(self->env, position, self->index);

    context_set_long(position, "file", (int64_t)self->index);
    context_set_long(position, "offset", self->mark.offset);
    context_set_long(position, "line", self->mark.line);
    context_set_long(position, "left", in_later_files + files_unread(self->env, position, self->index));
    *done = is_done(self);
    return true;
}
