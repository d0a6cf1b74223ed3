/* Cuts the planned files into ranges of about equal size, at true record starts. */
#include "items/read/files.h"

#include "items/host.h"
#include "items/read/record_starts.h"

/* A smaller range does not repay its connection and its transactions. */
#define LEAST_AUTOMATIC_RANGE ((int64_t)4 << 20)

typedef struct {
    const Format *format;
    void *state;
    const Env *env;
    Ranges *ranges;
    Context *last; /* the range that is still open-ended */

    int64_t total, shares; /* the input's bytes are dealt into this many shares */
    int64_t next;          /* the next range starts at the first record from this many bytes on */
} Splitter;

static int64_t records_size(const Context *file)
{
    return MAX(0, context_long(file, "end", context_long(file, "length", 0)) - files_start(file).offset);
}

int64_t files_unread(const Env *env, const Context *position, size_t last_index)
{
    size_t first = (size_t)context_long(position, "file", 0);
    size_t end = (size_t)context_long(position, "end_file", (int64_t)files_count(env) - 1);
    int64_t unread = 0;

    for (size_t i = first; i <= MIN(last_index, end) && i < files_count(env); i++) {
        int64_t start = files_start(files_entry(env, i)).offset;
        int64_t stop = start + records_size(files_entry(env, i));

        unread += MAX(0, (i == end ? context_long(position, "end_offset", stop) : stop) -
                             (i == first ? context_long(position, "offset", start) : start));
    }
    return unread;
}

void files_measure(const Env *env, Context *position)
{
    int64_t size = files_unread(env, position, SIZE_MAX);

    context_set_long(position, "size", size);
    context_set_long(position, "left", size);
}

/* Starts a range at a mark that has `before` bytes of records before it. */
static void start_range(Splitter *self, size_t index, Mark mark, int64_t before)
{
    double share = (double)self->total / (double)self->shares;
    int64_t passed = share > 0 ? (int64_t)((double)(before + 1) / share) : self->shares;

    if (self->last) {
        context_set_long(self->last, "end_file", (int64_t)index);
        context_set_long(self->last, "end_offset", mark.offset);
        files_measure(self->env, self->last);
    }
    self->last = ranges_add(self->ranges);
    context_set_long(self->last, "file", (int64_t)index);
    context_set_long(self->last, "offset", mark.offset);
    context_set_long(self->last, "line", mark.line);
    self->next =
        passed + 1 < self->shares ? MAX(before + 1, (int64_t)((double)(passed + 1) * share)) : INT64_MAX;
}

bool files_skip_lines(const Format *format, void *state, Cursor *cursor, int64_t most, Error **error)
{
    Window window;

    if (!format->by_lines || most <= 0)
        return true;
    if (!cursor_peek(cursor, 1, &window, error))
        return false;
    size_t len = format->by_lines(state, window.at, (size_t)MIN(most, window.end - window.at));
    const char *last = memrchr(window.at, '\n', len);

    /* A CR at the very end may be half of a CRLF. */
    if (!last && len > 0)
        last = memrchr(window.at, '\r', len - 1);
    cursor_skip(cursor, last ? (size_t)(last + 1 - window.at) : 0);
    return true;
}

/* Where planning did not note the record starts, as in a large archive. */
static bool split_by_reading(Splitter *self, size_t index, int64_t before, Error **error)
{
    const Context *file = files_entry(self->env, index);
    Mark start = files_start(file);
    int64_t size = records_size(file);
    g_autoptr(Cursor) cursor = files_cursor(self->env, index, start, error);
    Record record;

    if (!cursor)
        return false;
    format_begin(self->format, self->state, file);
    for (uint8_t count = 0; self->next < before + size; count++) {
        int64_t to_next = self->next - before - (cursor->mark.offset - start.offset);

        if ((count == 0 && !files_go_on(self->env, error)) ||
            !files_skip_lines(self->format, self->state, cursor, to_next, error) ||
            !cursor_next(cursor, self->format->frame, self->state, &record, error))
            return false;
        int64_t passed = record.offset - start.offset;

        if (record.kind == RECORD_NONE || passed >= size)
            break;
        if (before + passed >= self->next)
            start_range(self, index, (Mark){record.offset, record.line}, before + passed);
    }
    return true;
}

static bool split_within(Splitter *self, size_t index, int64_t before, Error **error)
{
    const Host *host = self->env->host;
    const Context *file = files_entry(self->env, index);
    const json_t *input = json_array_get(host->inputs, index);
    int64_t origin = files_start(file).offset - before;

    if (!host->record_starts || !json_object_get(input, "digest") ||
        !json_equal(json_object_get(input, "stamp"), json_object_get(file, "stamp")))
        return split_by_reading(self, index, before, error);
    while (self->next < before + records_size(file)) {
        const Mark *mark = record_starts_find(host->record_starts, index, origin + self->next);

        if (!mark || mark->offset - origin >= before + records_size(file))
            break;
        start_range(self, index, *mark, mark->offset - origin);
    }
    return true;
}

static bool split_all(Splitter *self, bool by_file, bool automatic, Error **error)
{
    int64_t before = 0;

    for (size_t i = 0; i < files_count(self->env); i++) {
        const Context *file = files_entry(self->env, i);
        int64_t size = records_size(file);
        /* Each range of a compressed or converted file decodes all that comes before it. */
        bool whole = by_file || (automatic && !context_bool(file, "plain"));

        if (i == 0 || by_file || (size > 0 && before + (whole ? size / 2 : 0) >= self->next))
            start_range(self, i, files_start(file), MAX(before, self->next - 1));
        if (!whole && self->next < before + size && !split_within(self, i, before, error))
            return false;
        before += size;
    }
    if (self->last)
        files_measure(self->env, self->last);
    return true;
}

bool files_split(const Format *format, Env *env, int wanted, bool automatic, Ranges *ranges, Error **error)
{
    Splitter self = {.format = format, .env = env, .ranges = ranges, .shares = MAX(wanted, 1)};
    bool by_file = strcmp(context_string(env->settings, "partition_by"), "file") == 0;

    for (size_t i = 0; i < files_count(env); i++)
        self.total += records_size(files_entry(env, i));
    if (automatic && !by_file) {
        self.shares = MIN(self.shares, self.total / LEAST_AUTOMATIC_RANGE);
        if (self.shares < 1 || (files_count(env) == 1 && !context_bool(files_entry(env, 0), "plain")))
            self.shares = 1;
    }
    self.state = format->open(env, error);
    if (!self.state)
        return false;
    bool ok = split_all(&self, by_file, automatic, error);

    format->close(self.state);
    g_clear_pointer(&env->host->input_start, blob_cache_release);
    return ok;
}
