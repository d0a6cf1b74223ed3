#include "items/read/json/record.h"

#include "core/chunk.h"
#include "items/read/fields.h"
#include "items/read/json/storable.h"
#include "items/read/json/walk.h"
#include "items/read/spelling.h"

#include <yajl/yajl_parse.h>

#define NO_FIELD (-1)
#define SHOWN_AROUND 16
#define SHOWN_KEY_SIZE 200

const Setting JSON_RECORD_SETTINGS[] = {
    {"columns", SETTING_TEXTS, "The keys to read. Without it, they are collected from the input."},
    {"other_keys", SETTING_TEXT,
     "What becomes of a record with a key that is not one of the fields: it is "
     "rejected, or the key is ignored.",
     .fallback = "\"reject\"", .choices = "reject|ignore"},
    {0},
};

typedef struct {
    size_t name_len;
    bool decimal_comma;   /* its numbers will be read so */
    uint64_t last_record; /* the last that had its key */
} FieldState;

struct JsonRecord {
    Schema *schema;
    FieldState *states;
    json_t *field_by_key; /* of keys that were met, up to a limit */
    bool ignore_other_keys;
    yajl_handle parser; /* kept from record to record while they are sound */
    uint64_t serial;

    /* Of the record in hand. Offsets count from its start. */
    Chunk *chunk;
    uint32_t row;
    Cell text;
    unsigned depth;
    int field;
    size_t key_end;
};

static int refuse(JsonRecord *self, const char *reason)
{
    chunk_reject(self->chunk, self->row, REJECT_PARSE, NULL, "%s", reason);
    return 0;
}

static int refuse_key(JsonRecord *self, const char *key, size_t len, const char *reason)
{
    g_autofree char *shown = g_utf8_make_valid(key, (gssize)MIN(len, SHOWN_KEY_SIZE));

    chunk_reject(self->chunk, self->row, REJECT_PARSE, NULL, "the key \"%s\" %s", shown, reason);
    return 0;
}

/* Whether a value that has just ended belongs in a cell. */
static bool has_cell(const JsonRecord *self)
{
    return self->depth == 1 && self->field != NO_FIELD;
}

/* Stores the value that has just ended as it was written. */
static int on_value(void *record)
{
    JsonRecord *self = record;

    if (has_cell(self)) {
        const char *text = chunk_text(self->chunk, self->text);
        const char *end = text + yajl_get_bytes_consumed(self->parser);
        const char *start = json_skip_space(json_skip_space(text + self->key_end, end) + 1, end);

        chunk_cells(self->chunk, self->row)[self->field] =
            (Cell){self->text.at + (uint32_t)(start - text), (uint32_t)(end - start)};
    }
    return 1;
}

static int on_boolean(void *record, int value G_GNUC_UNUSED)
{
    return on_value(record);
}

/* A bare number has a point whatever the field's strings have, where that would separate thousands. */
static int on_number(void *record, const char *text G_GNUC_UNUSED, size_t len G_GNUC_UNUSED)
{
    JsonRecord *self = record;

    on_value(record);
    if (has_cell(self) && self->states[self->field].decimal_comma) {
        Cell *cell = &chunk_cells(self->chunk, self->row)[self->field];

        *cell = chunk_put(self->chunk, chunk_text(self->chunk, *cell), cell->len);
        char *point = memchr(self->chunk->bytes + cell->at, '.', cell->len);

        if (point)
            *point = ',';
    }
    return 1;
}

static int on_string(void *record, const unsigned char *text, size_t len)
{
    JsonRecord *self = record;
    size_t at = (uintptr_t)text - (uintptr_t)self->chunk->bytes;

    if (!has_cell(self) || self->schema->fields[self->field].kind == FIELD_JSON)
        return on_value(record);
    chunk_cells(self->chunk, self->row)[self->field] = at < self->chunk->used
                                                           ? (Cell){(uint32_t)at, (uint32_t)len}
                                                           : chunk_put(self->chunk, (const char *)text, len);
    return 1;
}

static int find_field(JsonRecord *self, const char *key, size_t len)
{
    uint32_t next = (uint32_t)(self->field + 1);

    if (next < self->schema->count && self->states[next].name_len == len &&
        memcmp(self->schema->fields[next].name, key, len) == 0)
        return (int)next;
    const json_t *known = json_object_getn(self->field_by_key, key, len);

    if (known)
        return (int)json_integer_value(known);
    g_autofree char *name = g_strndup(key, len);
    int field = schema_find(self->schema, name, NULL);

    if (json_object_size(self->field_by_key) < FIELD_LIMIT && len <= SHOWN_KEY_SIZE)
        json_object_set_new_nocheck(self->field_by_key, name, json_integer(field));
    return field;
}

static int on_key(void *record, const unsigned char *bytes, size_t len)
{
    JsonRecord *self = record;
    const char *key = (const char *)bytes;

    if (self->depth != 1)
        return 1;
    self->key_end = yajl_get_bytes_consumed(self->parser);
    self->field = find_field(self, key, len);
    if (self->field == NO_FIELD)
        return self->ignore_other_keys ||
               refuse_key(self, key, len,
                          "has no field; list it in \"columns\", or set \"other_keys\" to \"ignore\"");
    if (self->states[self->field].last_record == self->serial)
        return refuse_key(self, key, len, "appears twice");
    self->states[self->field].last_record = self->serial;
    return 1;
}

static int on_open(void *record)
{
    JsonRecord *self = record;

    return ++self->depth <= JSON_DEPTH_LIMIT ||
           refuse(self, "the record is nested deeper than the limit of " G_STRINGIFY(JSON_DEPTH_LIMIT));
}

static int on_close(void *record)
{
    JsonRecord *self = record;

    if (--self->depth > 0)
        return on_value(record);
    return yajl_get_bytes_consumed(self->parser) == self->text.len ||
           refuse(self, "not valid JSON: text follows the object");
}

static void parser_renew(JsonRecord *self)
{
    static const yajl_callbacks callbacks = {
        .yajl_boolean = on_boolean,
        .yajl_number = on_number,
        .yajl_string = on_string,
        .yajl_start_map = on_open,
        .yajl_map_key = on_key,
        .yajl_end_map = on_close,
        .yajl_start_array = on_open,
        .yajl_end_array = on_close,
    };

    g_clear_pointer(&self->parser, yajl_free);
    self->parser = yajl_alloc(&callbacks, NULL, self);
    yajl_config(self->parser, yajl_allow_multiple_values, 1);
    yajl_config(self->parser, yajl_dont_validate_strings, 1);
}

JsonRecord *json_record_new(const Env *env)
{
    JsonRecord *self = g_new0(JsonRecord, 1);
    size_t i;
    json_t *name;

    self->schema = schema_new();
    self->states = g_new0(FieldState, json_array_size(fields_of(env)));
    self->field_by_key = json_object();
    self->ignore_other_keys = g_strcmp0(context_string(env->settings, "other_keys"), "ignore") == 0;
    json_array_foreach (fields_of(env), i, name) {
        Field *field = schema_add(self->schema, json_string_value(name));

        field->kind = fields_is_json(env, field->name) ? FIELD_JSON : FIELD_TEXT;
        self->states[i].name_len = strlen(field->name);
    }
    spelling_apply(env->settings, self->schema, NULL);
    for (i = 0; i < self->schema->count; i++) {
        const Field *field = &self->schema->fields[i];

        self->states[i].decimal_comma =
            field->spelling.decimal == ',' && fields_may_be_number(env, field->name);
    }
    parser_renew(self);
    return self;
}

void json_record_free(JsonRecord *record)
{
    yajl_free(record->parser);
    json_decref(record->field_by_key);
    schema_free(record->schema);
    g_free(record->states);
    g_free(record);
}

static void refuse_syntax(JsonRecord *self)
{
    unsigned char *message = yajl_get_error(self->parser, 0, NULL, 0);
    const char *colon = strchr(g_strchomp((char *)message), ':');
    size_t byte = MIN(yajl_get_bytes_consumed(self->parser), self->text.len);
    size_t from = byte - MIN(byte, SHOWN_AROUND);
    g_autofree char *around = g_utf8_make_valid(chunk_text(self->chunk, self->text) + from,
                                                (gssize)(MIN(byte + SHOWN_AROUND, self->text.len) - from));

    chunk_reject(self->chunk, self->row, REJECT_PARSE, NULL, "not valid JSON at byte %zu, near `%s`%s", byte,
                 around, colon ? colon : "");
    yajl_free_error(self->parser, message);
}

void json_record_read(JsonRecord *record, Chunk *chunk, uint32_t row)
{
    Cell raw = chunk->rows[row].raw;

    /* Unescaped strings are added while the text is parsed, and it must not move. */
    chunk_reserve(chunk, raw.len + SCAN_WIDTH);
    const char *end = chunk_text(chunk, raw) + raw.len;
    const char *at = json_skip_space(chunk_text(chunk, raw), end);

    while (end > at && json_is_space(end[-1]))
        end--;
    const char *fault =
        at < end && *at == '{' ? json_find_unstorable(at, end) : "the record is not a JSON object";

    record->chunk = chunk;
    record->row = row;
    if (fault) {
        refuse(record, fault);
        return;
    }
    record->text = (Cell){(uint32_t)(at - chunk->bytes), (uint32_t)(end - at)};
    record->serial++;
    record->depth = 0;
    record->field = NO_FIELD;
    yajl_status status = yajl_parse(record->parser, (const unsigned char *)at, record->text.len);

    if (status == yajl_status_ok && record->depth == 0)
        return;
    if (status == yajl_status_ok)
        refuse(record, "not valid JSON: the object is cut short");
    else if (status == yajl_status_error)
        refuse_syntax(record);
    parser_renew(record);
}
