#include "engine/provenance/runs.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t run_hash(const char *text, size_t len)
{
    return XXH3_64bits(text, len);
}

static inline uint64_t hash_of(const Chunk *chunk, const Row *row)
{
    return cell_is_null(row->raw) ? 0 : XXH3_64bits(chunk_text(chunk, row->raw), row->raw.len);
}

RunRecord run_record_of(const Chunk *chunk, const Row *row)
{
    return (RunRecord){row->source, hash_of(chunk, row), row->offset, row->line};
}

json_t *run_new(RunRecord first, RunRecord last, uint64_t records, uint64_t digest)
{
    return json_pack("[IIIIIII]", (json_int_t)first.source, (json_int_t)first.offset, (json_int_t)first.line,
                     (json_int_t)last.line, (json_int_t)records, (json_int_t)digest, (json_int_t)last.hash);
}

static bool belongs(const Row *row, bool loaded_before)
{
    return loaded_before ? row->fate == ROW_LOADED_BEFORE
                         : row->fate == ROW_LIVE || row->fate == ROW_FILTERED;
}

void runs_collect(const Chunk *chunk, bool loaded_before, json_t *runs)
{
    const Row *end = chunk->rows + chunk->count;

    for (const Row *row = chunk->rows; row < end;) {
        const Row *first = row;
        uint64_t digest = 0;

        for (; row < end && belongs(row, loaded_before) && row->source == first->source; row++)
            digest = digest * RUN_DIGEST_BASE + hash_of(chunk, row);
        if (row == first)
            row++;
        else
            json_array_append_new(runs, run_new(run_record_of(chunk, first), run_record_of(chunk, row - 1),
                                                (uint64_t)(row - first), digest));
    }
}

static bool ends_before(const json_t *interval, uint64_t source, uint64_t offset)
{
    uint64_t own = run_number(interval, LOADED_SOURCE);

    return own < source || (own == source && run_number(interval, LOADED_LAST_OFFSET) < offset);
}

void loaded_mark(const json_t *loaded, Chunk *chunk)
{
    size_t count = json_array_size(loaded);
    size_t at = 0;

    for (size_t high = count; chunk->count > 0 && at < high;) {
        size_t middle = at + (high - at) / 2;

        if (ends_before(json_array_get(loaded, middle), chunk->rows[0].source, chunk->rows[0].offset))
            at = middle + 1;
        else
            high = middle;
    }
    for (uint32_t i = 0; i < chunk->count && at < count; i++) {
        Row *row = &chunk->rows[i];

        while (at < count && ends_before(json_array_get(loaded, at), row->source, row->offset))
            at++;
        const json_t *interval = json_array_get(loaded, at);

        if (interval && run_number(interval, LOADED_SOURCE) == row->source &&
            run_number(interval, LOADED_FIRST_OFFSET) <= row->offset)
            row->fate = ROW_LOADED_BEFORE;
    }
}

static int by_start(const void *a, const void *b)
{
    for (size_t i = LOADED_SOURCE; i <= LOADED_FIRST_OFFSET; i++) {
        uint64_t left = run_number(*(json_t *const *)a, i);
        uint64_t right = run_number(*(json_t *const *)b, i);

        if (left != right)
            return left < right ? -1 : 1;
    }
    return 0;
}

json_t *loaded_union(const json_t *intervals)
{
    g_autoptr(GPtrArray) sorted = g_ptr_array_new();
    json_t *loaded = json_array();
    json_t *last = NULL;

    for (size_t i = 0; i < json_array_size(intervals); i++)
        g_ptr_array_add(sorted, json_array_get(intervals, i));
    g_ptr_array_sort(sorted, by_start);
    for (guint i = 0; i < sorted->len; i++) {
        json_t *next = sorted->pdata[i];

        if (!last ||
            ends_before(last, run_number(next, LOADED_SOURCE), run_number(next, LOADED_FIRST_OFFSET))) {
            last = json_copy(next);
            json_array_append_new(loaded, last);
        } else if (run_number(next, LOADED_LAST_OFFSET) > run_number(last, LOADED_LAST_OFFSET)) {
            json_array_set(last, LOADED_LAST_OFFSET, json_array_get(next, LOADED_LAST_OFFSET));
        }
    }
    return loaded;
}
