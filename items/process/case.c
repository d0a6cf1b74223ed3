/* The `upper` and `lower` processors. */
#include "items/process/visit.h"

typedef struct {
    unsigned char first; /* of the 26 ASCII letters that change */
    char *(*convert)(const char *text, gssize len);
} Case;

static const Setting SETTINGS[] = {
    {"fields", SETTING_TEXTS, "The fields to change.", .required = true},
    {0},
};

static bool change_case(void *state, Chunk *chunk, uint32_t row, uint32_t field, Error **error)
{
    const Case *wanted = state;
    Cell *cell = &chunk_cells(chunk, row)[field];
    unsigned char *out = (unsigned char *)chunk_reserve(chunk, cell->len);
    const unsigned char *in = (const unsigned char *)chunk_text(chunk, *cell);
    unsigned char bits = 0;

    for (uint32_t i = 0, len = cell->len, first = wanted->first; i < len; i++) {
        bits |= in[i];
        out[i] = in[i] - first < 26 ? in[i] ^ 0x20 : in[i];
    }
    if (bits < 0x80) {
        cell->at = (uint32_t)chunk->used;
        chunk->used += cell->len;
        return true;
    }
    if (!cell_check_utf8(chunk, *cell, error))
        return false;
    g_autofree char *changed = wanted->convert((const char *)in, cell->len);

    *cell = chunk_put(chunk, changed, strlen(changed));
    return true;
}

static void *case_open(Env *env, Schema *schema, const Case *wanted, Error **error)
{
    const Visitor visitor = {change_case, (void *)wanted, .skips_null = true, .makes_text = true};

    return visit_open(env, schema, visitor, error);
}

static void *upper_open(Env *env, Schema *schema, Error **error)
{
    static const Case upper = {'a', g_utf8_strup};

    return case_open(env, schema, &upper, error);
}

static void *lower_open(Env *env, Schema *schema, Error **error)
{
    static const Case lower = {'A', g_utf8_strdown};

    return case_open(env, schema, &lower, error);
}

const ProcessorType upper_processor = {
    {"upper", "Turns letters into capitals, by Unicode's rules.", SETTINGS},
    upper_open,
    visit_apply,
    visit_close,
};

const ProcessorType lower_processor = {
    {"lower", "Turns capitals into small letters, by Unicode's rules.", SETTINGS},
    lower_open,
    visit_apply,
    visit_close,
};
