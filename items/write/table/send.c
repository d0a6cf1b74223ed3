#include "items/write/table/send.h"

/* The server reads pieces of this size while they are still in its cache. */
#define PIECE_BYTES (128 * (size_t)1024)
/* Results are collected after this many rows, which bounds the memory that they take. */
#define PIPELINE_ROWS 1000

static const char BINARY_HEADER[19] = "PGCOPY\n\377\r\n";
static const char BINARY_TRAILER[2] = {-1, -1};

static bool is_live(Batch batch, uint32_t row)
{
    return batch.chunk->rows[row].fate == ROW_LIVE;
}

uint32_t batch_count(Batch batch)
{
    uint32_t count = 0;

    for (uint32_t row = batch.span.from; row < batch.span.to; row++)
        count += is_live(batch, row);
    return count;
}

int64_t batch_row(Batch batch, int64_t nth)
{
    for (uint32_t row = batch.span.from; row < batch.span.to; row++) {
        if (is_live(batch, row) && nth-- == 0)
            return row;
    }
    return -1;
}

static int64_t figure(const PGresult *result, const char *name)
{
    int column = PQfnumber(result, name);

    return column < 0 ? 0 : db_long(result, 0, column);
}

void send_tally(const PGresult *result, Effects *effects)
{
    const char *status = PQcmdStatus((PGresult *)result);

    if (!effects)
        return;
    if (g_str_has_prefix(status, "INSERT") || g_str_has_prefix(status, "COPY"))
        effects->inserted += g_ascii_strtoll(PQcmdTuples((PGresult *)result), NULL, 10);
    effects->inserted += figure(result, "inserted");
    effects->updated += figure(result, "updated");
}

/* A failure to send shows in the statement's result, so the functions that send report nothing. */
static void put_bytes(PGconn *conn, const char *bytes, size_t len)
{
    for (size_t at = 0; at < len; at += PIECE_BYTES)
        PQputCopyData(conn, bytes + at, (int)MIN(PIECE_BYTES, len - at));
}

/* Binary rows go as they are, leaving out those that were rejected since they were encoded. */
static void put_stretches(PGconn *conn, Batch batch)
{
    const size_t *starts = batch.tuples->starts;
    size_t from = starts[batch.span.from];

    for (uint32_t row = batch.span.from; row < batch.span.to; row++) {
        if (!is_live(batch, row) && starts[row + 1] > starts[row]) {
            put_bytes(conn, batch.tuples->bytes + from, starts[row] - from);
            from = starts[row + 1];
        }
    }
    put_bytes(conn, batch.tuples->bytes + from, starts[batch.span.to] - from);
}

static char *put_numbered(const Tuples *tuples, uint32_t row, int64_t ordinal, char *out)
{
    out = put_int16(out, tuples->width + 1);
    out = mempcpy(out, tuples_row(tuples, row),
                  tuples->starts[row + 1] - tuples->starts[row] - sizeof(int16_t));
    return put_int64(put_int32(out, sizeof ordinal), ordinal + row);
}

static char *put_line(const Tuples *tuples, uint32_t row, int64_t ordinal, char *out)
{
    static const char escapes[256] = {['\\'] = '\\', ['\t'] = 't', ['\n'] = 'n', ['\r'] = 'r'};
    const char *at = tuples_row(tuples, row);

    for (int i = 0; i < tuples->width; i++) {
        int32_t len;
        const char *value = tuples_next(tuples, &at, &len);

        if (!value)
            out = mempcpy(out, "\\N", 2);
        for (int32_t j = 0; j < len; j++) {
            char escape = escapes[(uint8_t)value[j]];

            if (G_UNLIKELY(escape))
                *out++ = '\\';
            *out++ = (char)(escape ? escape : value[j]);
        }
        *out++ = '\t';
    }
    if (ordinal != NO_ORDINALS)
        out = g_stpcpy(out, DB_LONG(ordinal + row)) + 1;
    out[-1] = '\n';
    return out;
}

static void put_rewritten(PGconn *conn, Batch batch, int64_t ordinal)
{
    const Tuples *tuples = batch.tuples;
    g_autoptr(GString) piece = g_string_new(NULL);

    for (uint32_t row = batch.span.from; row < batch.span.to; row++) {
        if (!is_live(batch, row))
            continue;
        size_t used = piece->len;
        char *out =
            g_string_set_size(piece, used + 2 * (tuples->starts[row + 1] - tuples->starts[row]) + 32)->str;

        piece->len =
            (size_t)((tuples->binary ? put_numbered : put_line)(tuples, row, ordinal, out + used) - out);
        if (piece->len >= PIECE_BYTES / 2) {
            put_bytes(conn, piece->str, piece->len);
            piece->len = 0;
        }
    }
    put_bytes(conn, piece->str, piece->len);
}

Outcome send_copy(Db *db, const char *statement, Batch batch, int64_t ordinal, Refusal *refusal,
                  Error **error)
{
    PGconn *conn = db_conn(db);
    bool binary = batch.tuples->binary;
    g_autofree char *command = g_strconcat(statement, binary ? " (FORMAT binary)" : "", NULL);
    g_autoptr(PGresult) started = PQexec(conn, command);

    if (!db_check(db, started, error))
        return WRITE_FAILED;
    if (binary)
        put_bytes(conn, BINARY_HEADER, sizeof BINARY_HEADER);
    if (binary && ordinal == NO_ORDINALS)
        put_stretches(conn, batch);
    else
        put_rewritten(conn, batch, ordinal);
    if (binary)
        put_bytes(conn, BINARY_TRAILER, sizeof BINARY_TRAILER);
    PQputCopyEnd(conn, NULL);

    g_autoptr(PGresult) result = PQgetResult(conn);
    /* libpq stays in COPY if it could not send the end. */
    bool ended = PQresultStatus(result) != PGRES_COPY_IN;

    for (PGresult *further; ended && (further = PQgetResult(conn));)
        PQclear(further);
    Outcome outcome = refusal_judge(db, ended ? result : NULL, refusal, error);

    if (outcome == WRITE_REFUSED)
        refusal->row = batch_row(batch, refusal_copy_line(result) - 1);
    if (outcome == WRITE_OK)
        send_tally(result, batch.effects);
    return outcome;
}

static void queue_rows(PGconn *conn, const char *statement, const json_t *slots, Batch batch)
{
    int width = batch.tuples->width;
    g_autofree Oid *types = g_new(Oid, width);
    g_autofree const char **values = g_new(const char *, width);
    g_autofree int *lengths = g_new(int, width);
    g_autofree int *formats = g_new(int, width);

    for (int i = 0; i < width; i++) {
        types[i] = (Oid)context_long(json_array_get(slots, (size_t)i), "type", 0);
        formats[i] = batch.tuples->binary;
    }
    PQsendPrepare(conn, "", statement, width, types);
    for (uint32_t row = batch.span.from; row < batch.span.to; row++) {
        if (!is_live(batch, row))
            continue;
        const char *at = tuples_row(batch.tuples, row);

        for (int i = 0; i < width; i++)
            values[i] = tuples_next(batch.tuples, &at, &lengths[i]);
        PQsendQueryPrepared(conn, "", width, values, lengths, formats, 0);
    }
}

/* A NULL follows each statement's result; two in a row mean that the connection has no more to give. */
static Outcome collect_results(Db *db, Batch batch, Refusal *refusal, Error **error)
{
    Outcome outcome = WRITE_OK;
    int64_t nth = -1; /* the first result is that of preparing */

    for (int nulls = 0; nulls < 2;) {
        g_autoptr(PGresult) result = PQgetResult(db_conn(db));

        nulls = result ? 0 : nulls + 1;
        if (PQresultStatus(result) == PGRES_PIPELINE_SYNC)
            return outcome;
        if (!result || outcome != WRITE_OK)
            continue;
        if (nth < 0)
            outcome = db_check(db, result, error) ? WRITE_OK : WRITE_FAILED;
        else if ((outcome = refusal_judge(db, result, refusal, error)) == WRITE_REFUSED)
            refusal->row = batch_row(batch, nth);
        else if (outcome == WRITE_OK)
            send_tally(result, batch.effects);
        nth++;
    }
    if (outcome != WRITE_FAILED)
        db_check(db, NULL, error);
    return WRITE_FAILED;
}

Outcome send_each(Db *db, const char *statement, const json_t *slots, Batch batch, Refusal *refusal,
                  Error **error)
{
    PGconn *conn = db_conn(db);
    Outcome outcome = WRITE_OK;

    PQenterPipelineMode(conn);
    for (uint32_t end = batch.span.to; outcome == WRITE_OK && batch.span.from < end;
         batch.span.from = batch.span.to) {
        batch.span.to = MIN(end, batch.span.from + PIPELINE_ROWS);
        queue_rows(conn, statement, slots, batch);
        if (PQpipelineSync(conn))
            outcome = collect_results(db, batch, refusal, error);
        else
            outcome = refusal_judge(db, NULL, refusal, error);
    }
    PQexitPipelineMode(conn);
    return outcome;
}
