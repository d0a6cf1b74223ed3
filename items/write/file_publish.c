/* Works out the pieces of a finished file from the states of its ranges. */
#include "items/write/file.h"
#include "items/write/pack.h"

#include <inttypes.h>

typedef struct {
    GArray *pieces;
    GStringChunk *memory; /* what they point to */
    Packer *packer;
} Layout;

static void add_text(Layout *layout, const char *text)
{
    g_autoptr(GString) bytes = g_string_new(text);

    if (layout->packer)
        packer_pack(layout->packer, bytes, true);
    const Piece piece = {NULL, g_string_chunk_insert_len(layout->memory, bytes->str, (gssize)bytes->len),
                         (int64_t)bytes->len};

    g_array_append_val(layout->pieces, piece);
}

static void add_parts(Layout *layout, const char *list)
{
    g_auto(GStrv) words = g_strsplit_set(list, " :", -1);

    for (char **word = words; word[0] && word[1]; word += 2) {
        const Piece piece = {g_string_chunk_insert(layout->memory, word[0]), NULL,
                             g_ascii_strtoll(word[1], NULL, 10)};

        g_array_append_val(layout->pieces, piece);
    }
}

static gboolean put_rows(const GMatchInfo *match, GString *out, void *rows)
{
    g_autofree char *width = g_match_info_fetch(match, 1);

    g_string_append_printf(out, "%0*" PRId64, width ? (int)g_ascii_strtoll(width, NULL, 10) : 0,
                           *(int64_t *)rows);
    return FALSE;
}

static char *tail_of(const Env *env, int64_t rows)
{
    const char *trailer = context_string(env->settings, "trailer");

    if (!trailer)
        return g_strdup(context_string(env->plan, PLAN_TAIL));
    g_autoptr(GRegex) mark = g_regex_new("\\{rows(?::(\\d\\d?))?\\}", 0, 0, NULL);
    g_autofree char *line = g_regex_replace_eval(mark, trailer, -1, 0, 0, put_rows, &rows, NULL);

    return g_strconcat(line, context_string(env->plan, PLAN_LINE_END), NULL);
}

/* The first range starts its first part with the head. No range knows whether rows come before its own. */
static void lay_out(Layout *layout, const Env *env, const Context *const *states, size_t count)
{
    const char *between = context_string(env->plan, PLAN_BETWEEN);
    int64_t rows = 0;

    if (count == 0 || !context_string(states[0], STATE_PARTS))
        add_text(layout, context_string(env->plan, PLAN_HEAD));
    for (size_t i = 0; i < count; i++) {
        const char *parts = context_string(states[i], STATE_PARTS);
        int64_t added = context_long(states[i], STATE_ROWS, 0);

        if (rows > 0 && added > 0 && *between)
            add_text(layout, between);
        add_parts(layout, parts ? parts : "");
        rows += added;
    }
    g_autofree char *tail = tail_of(env, rows);

    if (*tail)
        add_text(layout, tail);
}

bool file_publish(Env *env, const Context *const *states, size_t count, Error **error)
{
    const char *marker = context_string(env->settings, "marker");
    g_autoptr(GArray) pieces = g_array_new(FALSE, FALSE, sizeof(Piece));
    g_autoptr(GStringChunk) memory = g_string_chunk_new(1024);
    g_autoptr(Packer) packer = packer_new(context_string(env->settings, "path"));

    lay_out(&(Layout){pieces, memory, packer}, env, states, count);
    return destination_publish(file_destination(env), (Piece *)pieces->data, pieces->len, error) &&
           (!marker || destination_mark(marker, error));
}

bool file_discard(Env *env, Error **error)
{
    return destination_discard(file_destination(env), error);
}
