#include "items/read/files_pass.h"

#include "items/host.h"
#include "items/read/control.h"
#include "items/read/inspect.h"
#include "items/read/record_sample.h"
#include "items/read/record_starts.h"

/* How much of a file's end a format is shown. */
#define PLAIN_TAIL_SIZE ((size_t)16 * 1024)
#define DECODED_TAIL_SIZE ((size_t)96 * 1024)

typedef struct {
    const Format *format;
    void *state;
    Env *env;
    const BlobInfo *info;
    size_t index;
    Context *file;

    Cursor *cursor;
    Digester *digester;
    Inspection inspection;
    GString *tail; /* the last bytes that were read */
    Trailer *trailer;
    RecordSample sample;
    bool surveying; /* the format wants more records */
    bool to_end;    /* even of a large archive */
} Pass;

static void pass_clear(Pass *self)
{
    g_clear_pointer(&self->cursor, cursor_close);
    g_clear_pointer(&self->trailer, trailer_free);
    digester_free(self->digester);
    inspection_clear(&self->inspection);
    g_string_free(self->tail, TRUE);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Pass, pass_clear)

static void keep_tail(Pass *self, const char *block, size_t size)
{
    bool plain = stream_is_plain(self->cursor->stream);
    size_t most = plain ? PLAIN_TAIL_SIZE : DECODED_TAIL_SIZE;
    size_t taken = MIN(size, most);

    if (plain && unpacker_progress(stream_unpacker(self->cursor->stream)) + (int64_t)most <= self->info->size)
        return;
    if (self->tail->len + taken > most)
        g_string_erase(self->tail, 0, (gssize)(self->tail->len + taken - most));
    g_string_append_len(self->tail, block + size - taken, (gssize)taken);
}

static void see_block(void *pass, const char *block, size_t size)
{
    Pass *self = pass;

    inspection_add(&self->inspection, self->cursor, block, size);
    if (self->format && self->format->survey_end)
        keep_tail(self, block, size);
}

static bool pass_open(Pass *self, Env *env, const Source *source, const BlobInfo *info, Error **error)
{
    self->env = env;
    self->info = info;
    self->index = files_count(env) - 1;
    self->file = files_entry(env, self->index);
    self->digester = digester_new();
    self->tail = g_string_new(NULL);
    self->cursor = cursor_open(source, (Mark){0, 1}, error);
    if (!self->cursor)
        return false;
    unpacker_feed(stream_unpacker(self->cursor->stream), self->digester);
    self->cursor->tap = see_block;
    self->cursor->tap_data = self;
    return true;
}

/* Takes each record that will become a row. */
static void take_record(void *pass, const Record *record)
{
    Pass *self = pass;
    const Host *host = self->env->host;

    if (!record_sample_is_full(&self->sample) && !self->format->is_blank(self->state, record))
        record_sample_add(&self->sample, record->text, record->len);
    if (host->observe)
        host->observe(host->observe_data, &(Observed){(uint32_t)self->index, record->text, record->len,
                                                      record->offset, record->line});
}

static bool needs_every_record(const Pass *self)
{
    return self->trailer || self->surveying || self->env->host->observe;
}

static bool has_read_enough(const Pass *self)
{
    return !self->to_end && !self->cursor->ended && inspection_is_done(&self->inspection);
}

static bool pass_records(Pass *self, Error **error)
{
    RecordStarts *starts = self->env->host->record_starts;
    Cursor *cursor = self->cursor;
    g_autoptr(Error) cause = NULL;
    Record record = {0};

    while (record.kind != RECORD_NONE) {
        if (!files_go_on(self->env, error))
            return false;
        if (!needs_every_record(self) && record_sample_is_full(&self->sample)) {
            if (!starts || has_read_enough(self))
                break;
            if (!files_skip_lines(self->format, self->state, cursor,
                                  record_starts_gap(starts, self->index, cursor->mark.offset), error))
                return false;
        }
        /* What cannot be framed fails the load when it gets there, after the records before it. */
        if (!cursor_next(cursor, self->format->frame, self->state, &record, &cause))
            return (!cursor->failed && !needs_every_record(self)) || error_pass(error, &cause);
        self->surveying = self->surveying && self->format->survey_record(self->state, &record);
        if (record.kind == RECORD_NONE || record.kind == RECORD_COMMENT)
            continue;
        if (starts)
            record_starts_offer(starts, self->index, (Mark){record.offset, record.line});
        if (self->trailer)
            trailer_add(self->trailer, &record);
        else
            take_record(self, &record);
    }
    return true;
}

static bool pass_bytes(Pass *self, Error **error)
{
    while (!self->cursor->ended && !has_read_enough(self)) {
        if (!files_go_on(self->env, error) || !cursor_drop_block(self->cursor, error))
            return false;
    }
    return inspection_conclude(&self->inspection, self->cursor, self->info->size, self->file, error);
}

static bool survey_end(Pass *self, Error **error)
{
    const Cursor *cursor = self->cursor;
    size_t size = self->tail->len;
    int64_t end = cursor->mark.offset + (int64_t)(cursor->filled - cursor->at);
    int64_t from = MAX(end - (int64_t)size, files_start(self->file).offset);

    if (!self->format->survey_end || !cursor->ended)
        return true;
    g_string_set_size(self->tail, size + SCAN_WIDTH);
    char *tail_end = memset(self->tail->str + size, 0, SCAN_WIDTH);

    return self->format->survey_end(self->state, cursor->source.name,
                                    (Window){tail_end - (end - from), tail_end, from, WINDOW_LAST},
                                    self->file, error);
}

static json_t *describe_input(const Pass *self)
{
    SourceDigest whole = digester_result(self->digester);
    bool ended = self->cursor->ended;
    char head[33];

    digester_head(self->digester, head);
    return json_pack("{so ss sI ss ss* ss* ss}", "name", json_text(self->info->name), "stamp",
                     self->info->stamp, "size", (json_int_t)self->info->size, "head", head, "stored",
                     ended ? whole.stored : NULL, "digest", ended ? whole.digest : NULL, "sample",
                     self->sample.text);
}

bool files_pass(const Format *format, void *state, Env *env, const Source *source, const BlobInfo *info,
                Error **error)
{
    g_auto(Pass) self = {format, state};
    g_autoptr(Error) cause = NULL;

    if (!pass_open(&self, env, source, info, error) ||
        !cursor_advance(self.cursor, files_start(self.file), error))
        return false;
    format_begin(format, state, self.file);
    if (env->host->samples_only)
        return pass_records(&self, error) &&
               json_array_append_new(env->host->inputs, describe_input(&self)) == 0;
    self.surveying = format->survey_record != NULL;
    self.to_end = format->needs_end && format->needs_end(state);
    self.trailer = trailer_new(format, env, self.index, take_record, &self);
    if (!pass_records(&self, &cause) && (self.cursor->failed || env_stopping(env)))
        return error_pass(error, &cause);
    /* The wrong encoding explains whatever else is amiss, so it is reported first. */
    if (!pass_bytes(&self, error))
        return false;
    if (cause)
        return error_pass(error, &cause);
    if (!survey_end(&self, error) || (self.trailer && !trailer_verify(self.trailer, self.cursor, error)))
        return false;
    json_array_append_new(env->host->inputs, describe_input(&self));
    return true;
}

bool files_inspect(Env *env, const Source *source, const BlobInfo *info, Error **error)
{
    g_auto(Pass) self = {0};

    return pass_open(&self, env, source, info, error) && pass_bytes(&self, error);
}
