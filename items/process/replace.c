/* The `replace` processor. */
#include "items/process/visit.h"

/* A short `find` and a long `with` multiply a value's size; a chunk must stay far below 4 GB. */
#define MAX_CHUNK_BYTES ((size_t)1 << 30)

static const Setting SETTINGS[] = {
    {"fields", SETTING_TEXTS, "The fields to change.", .required = true},
    {"find", SETTING_TEXT, "The text to replace, wherever it occurs."},
    {"pattern", SETTING_LITERAL, "Instead of `find`: a regular expression."},
    {"with", SETTING_TEXT, "What to put in its place. After a `pattern`, `\\1` stands for its first group.",
     .required = true},
    {0},
};

typedef struct {
    const char *find, *with;
    size_t find_len, with_len;
    GRegex *regex;
} Replace;

static bool replace_check(const Context *settings, Error **error)
{
    const char *find = context_string(settings, "find");

    if (!find == !context_string(settings, "pattern"))
        return error_set(error, ERROR_USAGE, "give either \"find\" or \"pattern\"");
    if (find)
        return *find || error_set(error, ERROR_USAGE, "\"find\" is empty");
    return pattern_check(settings, error) &&
           g_regex_check_replacement(context_string(settings, "with"), NULL, error);
}

static bool check_room(const Chunk *chunk, size_t more, Error **error)
{
    return chunk->used + more < MAX_CHUNK_BYTES ||
           error_set(error, ERROR_FAILED, "the replacements make this chunk larger than 1 GB");
}

static bool replace_text(void *state, Chunk *chunk, uint32_t row, uint32_t field, Error **error)
{
    const Replace *self = state;
    Cell *cell = &chunk_cells(chunk, row)[field];
    Cell rest = *cell;
    size_t start = chunk->used;

    for (const char *hit; (hit = memmem(chunk_text(chunk, rest), rest.len, self->find, self->find_len));) {
        uint32_t before = (uint32_t)(hit - chunk_text(chunk, rest));

        if (!check_room(chunk, self->with_len, error))
            return false;
        chunk_put(chunk, chunk_text(chunk, rest), before);
        chunk_put(chunk, self->with, self->with_len);
        rest.at += before + self->find_len;
        rest.len -= before + self->find_len;
    }
    if (rest.len < cell->len) {
        chunk_put(chunk, chunk_text(chunk, rest), rest.len);
        *cell = (Cell){(uint32_t)start, (uint32_t)(chunk->used - start)};
    }
    return true;
}

static bool replace_pattern(void *state, Chunk *chunk, uint32_t row, uint32_t field, Error **error)
{
    const Replace *self = state;
    Cell *cell = &chunk_cells(chunk, row)[field];

    if (!cell_check_utf8(chunk, *cell, error))
        return false;
    g_autofree char *changed = g_regex_replace(self->regex, chunk_text(chunk, *cell), cell->len, 0,
                                               self->with, G_REGEX_MATCH_DEFAULT, error);

    if (!changed || !check_room(chunk, strlen(changed), error))
        return false;
    *cell = chunk_put(chunk, changed, strlen(changed));
    return true;
}

static void replace_free(void *state)
{
    g_clear_pointer(&((Replace *)state)->regex, g_regex_unref);
    g_free(state);
}

static void *replace_open(Env *env, Schema *schema, Error **error)
{
    Replace *self = g_new0(Replace, 1);

    self->find = context_string(env->settings, "find");
    self->with = context_string(env->settings, "with");
    self->with_len = strlen(self->with);
    if (self->find)
        self->find_len = strlen(self->find);
    else
        self->regex = pattern_new(context_string(env->settings, "pattern"), false, NULL);

    const Visitor visitor = {self->find ? replace_text : replace_pattern, self, replace_free,
                             .skips_null = true, .makes_text = true};

    return visit_open(env, schema, visitor, error);
}

const ProcessorType replace_processor = {
    {"replace", "Replaces text within values.", SETTINGS, replace_check},
    replace_open,
    visit_apply,
    visit_close,
};
