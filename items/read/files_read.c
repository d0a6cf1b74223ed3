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
    Digester *digester; /* if planning left that to this range */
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
    g_clear_pointer(&self->digester, digester_free);
    self->format->close(self->state);
    g_free(self);
}

static bool begin_file(FileReader *self, Error **error)
{
    const Context *file = files_entry(self->env, self->index);
    int64_t end_offset = self->index == self->end_index ? self->end_offset : INT64_MAX;

    self->stop = MIN(context_long(file, "end", INT64_MAX), end_offset);
    self->quality = (TextQuality)context_long(file, "text", TEXT_UNCHECKED);
    self->blank_rows = 0;
    format_begin(self->format, self->state, file);
    self->cursor =
        files_cursor(self->env, self->index, context_bool(file, "plain") ? self->mark : (Mark){0, 1}, error);
    if (!self->cursor)
        return false;
    Unpacker *unpacker = stream_unpacker(self->cursor->stream);

    if (end_offset != INT64_MAX && context_bool(file, "plain"))
        blob_expect(self->cursor->source.blob, end_offset);
    if (end_offset == INT64_MAX && unpacker_is_compressed(unpacker) &&
        context_long(file, "length", 0) >= ARCHIVE_INSPECTED) {
        self->digester = digester_new();
        unpacker_feed(unpacker, self->digester);
    }
    return cursor_advance(self->cursor, self->mark, error);
}

static bool record_digests(const FileReader *self, Cursor *cursor, Context *position, Error **error)
{
    while (!cursor->ended) {
        if (!cursor_drop_block(cursor, error))
            return false;
    }
    SourceDigest whole = digester_result(self->digester);
    g_autofree char *key = g_strdup_printf("digest.%zu", self->index);

    json_object_set_new(position, key, json_sprintf("%s %s", whole.stored, whole.digest));
    return true;
}

static bool end_file(FileReader *self, Context *position, Error **error)
{
    g_autoptr(Cursor) cursor = g_steal_pointer(&self->cursor);

    if (!cursor_check(cursor, error))
        return false;
    if (self->stop != INT64_MAX && cursor->mark.offset != self->stop)
        return error_set(error, ERROR_FAILED, AT_LINE "a partition did not end where the next one starts",
                         cursor->source.name, cursor->mark.line);
    if (self->digester && !record_digests(self, cursor, position, error))
        return false;
    g_clear_pointer(&self->digester, digester_free);
    if (self->is_range && self->blank_rows > 0)
        log_info("%s: filtered %" G_GINT64_FORMAT " blank row%s",
                 env_source_name(self->env, (uint32_t)self->index), self->blank_rows,
                 self->blank_rows == 1 ? "" : "s");
    self->mark = files_start(files_entry(self->env, ++self->index));
    return true;
}

bool files_add_row(const Format *format, void *state, size_t index, const Record *record, Chunk *chunk)
{
    uint32_t row = chunk_add_row(chunk, (uint32_t)index, (uint64_t)record->line);

    memcpy(chunk_reserve(chunk, record->len), record->text, record->len);
    chunk->rows[row].offset = (uint64_t)record->offset;
    chunk->rows[row].raw = (Cell){(uint32_t)chunk->used, (uint32_t)record->len};
    chunk->used += record->len;
    if (G_UNLIKELY(record->kind == RECORD_BAD)) {
        chunk_reject(chunk, row, REJECT_PARSE, NULL, "%s", record->fault);
    } else if (G_UNLIKELY(!format->cut(state, record, chunk, row))) {
        chunk->rows[row].fate = ROW_FILTERED;
        return false;
    }
    return true;
}

/* Reads until the chunk is full or the range has no more of this file. */
static bool read_file(FileReader *self, Chunk *chunk, Context *position, Error **error)
{
    Cursor *cursor = self->cursor;
    Record record;
    Window rest;

    while (cursor->mark.offset < self->stop) {
        if (chunk_full(chunk)) {
            self->mark = cursor->mark;
            return cursor_peek(cursor, 1, &rest, error) &&
                   (rest.at < rest.end || end_file(self, position, error));
        }
        if (!cursor_next(cursor, self->format->frame, self->state, &record, error))
            return false;
        if (record.kind == RECORD_NONE)
            break;
        if (record.kind == RECORD_COMMENT)
            continue;
        if (self->quality != TEXT_CLEAN && !inspect_record(&record) && self->quality != TEXT_DAMAGED)
            return inspect_refuse(&cursor->source, record.line, error);
        self->blank_rows += !files_add_row(self->format, self->state, self->index, &record, chunk);
    }
    return end_file(self, position, error);
}

/* A range that ends where a file's records start has nothing of that file. */
static bool is_done(const FileReader *self)
{
    return self->index > self->end_index || self->index >= files_count(self->env) ||
           (self->index == self->end_index && self->mark.offset >= self->end_offset);
}

bool files_read(void *reader, Chunk *chunk, Context *position, bool *done, Error **error)
{
    FileReader *self = reader;

    while (!is_done(self) && !chunk_full(chunk)) {
        if ((!self->cursor && !begin_file(self, error)) || !read_file(self, chunk, position, error))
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
