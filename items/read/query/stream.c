#include "items/read/query/stream.h"

#include "items/read/query/decode.h"

/* The signature, the flags and the length of an extension that servers never send. */
#define COPY_HEADER_BYTES 19
#define COPY_TRAILER 0xFFFF

struct RowStream {
    Db *db;
    bool copying;
    size_t header_left;
    char *message;    /* what holds the current row: this when copying, */
    PGresult *result; /* else this */
    uint32_t width;
    BinaryValue values[];
};

static bool start_copy(Db *db, const char *select, Error **error)
{
    g_autofree char *copy = g_strdup_printf("COPY (%s) TO STDOUT (FORMAT binary)", select);
    g_autoptr(PGresult) result = db_query(db, copy, DB_NO_ARGS, error);

    return result != NULL;
}

static bool start_single_rows(Db *db, const char *select, DbArgs args, Error **error)
{
    return (PQsendQueryParams(db_conn(db), select, args.count, NULL, args.values, NULL, NULL, 1) &&
            PQsetSingleRowMode(db_conn(db))) ||
           db_check(db, NULL, error);
}

RowStream *row_stream_open(Db *db, const char *select, DbArgs args, uint32_t width, Error **error)
{
    bool copying = args.count == 0;

    if (copying ? !start_copy(db, select, error) : !start_single_rows(db, select, args, error))
        return NULL;
    RowStream *stream = g_malloc(sizeof *stream + width * sizeof(BinaryValue));

    *stream = (RowStream){db, copying, COPY_HEADER_BYTES, .width = width};
    return stream;
}

/* Takes the statement's verdict. An error can come after any number of rows. */
static bool finish(RowStream *stream, Error **error)
{
    if (!db_check(stream->db, stream->result, error))
        return false;
    PQclear(PQgetResult(db_conn(stream->db)));
    return true;
}

static bool cut_values(RowStream *stream, const unsigned char *at, const unsigned char *end)
{
    for (uint32_t i = 0; i < stream->width; i++) {
        if (end - at < 4)
            return false;
        uint32_t len = network_32(at);

        at += 4;
        stream->values[i] = len == UINT32_MAX ? (BinaryValue){NULL, 0} : (BinaryValue){at, len};
        if (stream->values[i].len > (size_t)(end - at))
            return false;
        at += stream->values[i].len;
    }
    return at == end;
}

/* The server sends one message a row. The header comes with the first, and the trailer by itself. */
static bool next_copied(RowStream *stream, const BinaryValue **row, Error **error)
{
    for (;;) {
        g_clear_pointer(&stream->message, PQfreemem);
        int len = PQgetCopyData(db_conn(stream->db), &stream->message, 0);

        if (len < 0) {
            stream->result = len == -1 ? PQgetResult(db_conn(stream->db)) : NULL;
            return finish(stream, error);
        }
        const unsigned char *at = (unsigned char *)stream->message + MIN(stream->header_left, (size_t)len);
        const unsigned char *end = (unsigned char *)stream->message + len;

        stream->header_left = 0;
        if (end - at == 2 && network_16(at) == COPY_TRAILER)
            continue;
        if (end - at < 2 || !cut_values(stream, at + 2, end))
            return error_set(error, ERROR_FAILED, "the server sent a row that is not in COPY's binary form");
        *row = stream->values;
        return true;
    }
}

static bool next_single(RowStream *stream, const BinaryValue **row, Error **error)
{
    PQclear(stream->result);
    stream->result = PQgetResult(db_conn(stream->db));
    if (PQresultStatus(stream->result) != PGRES_SINGLE_TUPLE)
        return finish(stream, error);
    for (int i = 0; i < (int)stream->width; i++)
        stream->values[i] = (BinaryValue){(const unsigned char *)db_text(stream->result, 0, i),
                                          (size_t)PQgetlength(stream->result, 0, i)};
    *row = stream->values;
    return true;
}

bool row_stream_next(RowStream *stream, const BinaryValue **row, Error **error)
{
    *row = NULL;
    return stream->copying ? next_copied(stream, row, error) : next_single(stream, row, error);
}

void row_stream_close(RowStream *stream)
{
    PQfreemem(stream->message);
    PQclear(stream->result);
    g_free(stream);
}
