#include "engine/skip.h"

#include <inttypes.h>

#define REASON_MAX_BYTES 2000

enum {
    STORED_SOURCE,
    STORED_LINE,
    STORED_KIND,
    STORED_SQLSTATE,
    STORED_COLUMN,
    STORED_REASON
};

static const char *const KINDS[] = {"parse", "process", "conversion", "database"};

static const char *stored_text(const json_t *stored, size_t index)
{
    return json_string_value(json_array_get(stored, index));
}

json_t *skips_describe(const Skips *skips, const Chunk *chunk, const Reject *reject)
{
    const Row *row = &chunk->rows[reject->row];
    g_autofree char *reason = g_strndup(reject->reason, MIN(strlen(reject->reason), REASON_MAX_BYTES));
    g_autofree char *raw = cell_is_null(row->raw)
                               ? NULL
                               : g_base64_encode((const guchar *)chunk_text(chunk, row->raw), row->raw.len);
    const char *source = env_source_name(skips->env, row->source);

    return json_pack("[s I s s? o o s?]", source, (json_int_t)row->line, KINDS[reject->kind],
                     *reject->sqlstate ? reject->sqlstate : NULL, json_text(reject->column),
                     json_text(reason), raw);
}

static bool fail_on(const json_t *stored, const char *advice, Error **error)
{
    const char *column = stored_text(stored, STORED_COLUMN);

    return error_set(error, ERROR_FAILED, "%s:%" PRId64 ": %s%s%s%s (%s)", stored_text(stored, STORED_SOURCE),
                     (int64_t)json_integer_value(json_array_get(stored, STORED_LINE)),
                     column ? "column \"" : "", column ? column : "", column ? "\": " : "",
                     stored_text(stored, STORED_REASON), advice);
}

static bool is_skippable(const Skips *skips, const Reject *reject)
{
    size_t index;
    json_t *cause;

    json_array_foreach (skips->causes, index, cause) {
        const char *text = json_string_value(cause);

        if (strcmp(text, KINDS[reject->kind]) == 0 || g_str_has_prefix(reject->sqlstate, text))
            return true;
    }
    return !skips->causes;
}

static bool fail_past_limit(const Skips *skips, const json_t *stored, Error **error)
{
    g_autofree char *advice = skips->limit ? g_strdup_printf("that is past the skip limit of %" PRId64
                                                             "; fix the record or raise the limit",
                                                             skips->limit)
                                           : g_strdup("fix the record, or set a skip limit");

    return fail_on(stored, advice, error);
}

bool skips_check_total(const Skips *skips, const json_t *latest, int64_t total, Error **error)
{
    int64_t count = (int64_t)json_array_size(latest);

    return count == 0 || total <= skips->limit ||
           fail_past_limit(skips, json_array_get(latest, (size_t)MAX(0, count - (total - skips->limit))),
                           error);
}

static int compare_rows(const void *a, const void *b)
{
    uint32_t left = ((const Reject *)a)->row;
    uint32_t right = ((const Reject *)b)->row;

    return (left > right) - (left < right);
}

bool skips_take(Skips *skips, const Chunk *chunk, int64_t committed, Error **error)
{
    /* Each stage found its own; the user wants to hear of the first in the file. */
    if (chunk->reject_count > skips->taken)
        qsort(chunk->rejects + skips->taken, chunk->reject_count - skips->taken, sizeof(Reject),
              compare_rows);
    for (; skips->taken < chunk->reject_count; skips->taken++) {
        const Reject *reject = &chunk->rejects[skips->taken];

        if (!skips_stands(chunk, reject))
            continue;
        bool skippable = is_skippable(skips, reject);

        if (skippable && committed + ++skips->pending <= skips->limit)
            continue;
        g_autoptr(json_t) stored = skips_describe(skips, chunk, reject);

        return skippable ? fail_past_limit(skips, stored, error)
                         : fail_on(stored, "\"skip.on\" does not list this cause", error);
    }
    return true;
}

bool skips_count(const Chunk *chunk, Counts *counts, Error **error)
{
    int64_t fates[ROW_LOADED_BEFORE + 1] = {0};
    Counts own = {0};

    for (uint32_t i = 0; i < chunk->count; i++)
        fates[chunk->rows[i].fate]++;
    for (uint32_t i = 0; i < chunk->reject_count; i++) {
        RejectKind kind = chunk->rejects[i].kind;

        if (skips_stands(chunk, &chunk->rejects[i])) {
            own.read_skips += kind == REJECT_PARSE;
            own.process_skips += kind == REJECT_PROCESS;
            own.write_skips += kind >= REJECT_CONVERSION;
        }
    }
    own.read = chunk->count - fates[ROW_LOADED_BEFORE] - own.read_skips;
    own.written = fates[ROW_LIVE];
    own.filtered = fates[ROW_FILTERED];
    counts_add(counts, &own);
    return counts_records(&own) == own.written + own.filtered + counts_skipped(&own) ||
           error_set(error, ERROR_FAILED,
                     "the counts do not close: an item dropped a record without filtering or rejecting it");
}
