#include "engine/isolate.h"

#include <math.h>

/* A write under a savepoint costs about as much as this many rows. With a refusal every g rows, windows of w
 * cost g/w of those and repeat w/2 rows, which is least at w = sqrt(2 * g * this). */
#define WRITE_COST_ROWS 128

typedef struct {
    uint32_t from;    /* the first row that is not settled */
    uint32_t bad_end; /* if past `from`, a bad row lies before it */
    bool hinted;      /* and the server named the last of those rows */
} Search;

static uint32_t window(const Isolator *isolator)
{
    double gap = MAX(isolator->gap, (double)isolator->clean);

    return isolator->gap == 0 ? UINT32_MAX : (uint32_t)MAX(1, MIN(gap, sqrt(2 * gap * WRITE_COST_ROWS)));
}

/* A row that the server named is only a hint: those before it go first, and then it must fail alone. */
static Span next_span(const Isolator *isolator, const Search *search, uint32_t count)
{
    uint32_t from = search->from;

    if (search->bad_end <= from)
        return (Span){from, from + MIN(window(isolator), count - from)};
    uint32_t suspects = search->bad_end - from;

    return (Span){from, from + MAX(1, search->hinted ? suspects - 1 : suspects / 2)};
}

static void reject_row(Isolator *isolator, Chunk *chunk, uint32_t row, const Refusal *refusal)
{
    Reject *reject = chunk_reject(chunk, row, REJECT_DATABASE, *refusal->column ? refusal->column : NULL,
                                  "%s", refusal->reason);
    double gap = (double)isolator->clean + 1;

    g_strlcpy(reject->sqlstate, refusal->sqlstate, sizeof reject->sqlstate);
    isolator->gap = isolator->gap == 0 ? gap : (3 * isolator->gap + gap) / 4;
    isolator->clean = 0;
}

bool isolator_write(Isolator *isolator, Chunk *chunk, int64_t committed, Error **error)
{
    const char *savepoint = "SAVEPOINT tranche_rows";

    for (Search search = {0};;) {
        while (search.from < chunk->count && chunk->rows[search.from].fate != ROW_LIVE)
            search.from++;
        if (search.from == chunk->count)
            return !chunk->open_ended || g_str_has_prefix(savepoint, "SAVEPOINT") ||
                   db_exec(isolator->db, "RELEASE tranche_rows", error);
        if (*savepoint && !db_exec(isolator->db, savepoint, error))
            return false;

        Span span = next_span(isolator, &search, chunk->count);
        Refusal refusal = {.row = -1};
        Effects before = *isolator->effects;
        Outcome outcome = isolator->type->write(isolator->writer, chunk, span, &refusal, error);

        if (outcome == WRITE_OK) {
            savepoint = "RELEASE tranche_rows; SAVEPOINT tranche_rows";
            isolator->clean += span.to - span.from;
            search.from = span.to;
            continue;
        }
        if (outcome == WRITE_FAILED || !db_exec(isolator->db, "ROLLBACK TO tranche_rows", error))
            return false;
        savepoint = "";
        *isolator->effects = before;
        isolator->rollbacks++;
        if (span.to - span.from > 1) {
            search.hinted = refusal.row >= span.from && refusal.row < span.to;
            search.bad_end = search.hinted ? (uint32_t)refusal.row + 1 : span.to;
            continue;
        }
        reject_row(isolator, chunk, span.from, &refusal);
        if (!search.hinted)
            search.bad_end = 0;
        if (!skips_take(isolator->skips, chunk, committed, error))
            return false;
    }
}
