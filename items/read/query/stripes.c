#include "items/read/query/stripes.h"

#include "sql/query.h"

#include <inttypes.h>

/* A stripe's rows should fit into a socket's buffers. */
#define STRIPE_PAGES 128
/* A smaller table does not repay the connections. */
#define LEAST_PAGES 1024
/* The worker keeps up with no more. */
#define MOST_LANES 3

typedef struct {
    Db *db;
    RowStream *stream; /* NULL once there is no stripe left for it */
} Lane;

struct Stripes {
    const QuerySource *source;
    char *select;
    int64_t pages, next_page;
    Lane lanes[MOST_LANES]; /* the first has the source's own connection */
    int count, current;
};

/* The lock does not wait: it could queue behind one that waits for the first connection, which waits for
 * this. */
static Db *join_snapshot(const QuerySource *source, const char *snapshot)
{
    g_autofree char *join =
        g_strdup_printf("%s; SET TRANSACTION SNAPSHOT %s; LOCK %s IN ACCESS SHARE MODE NOWAIT",
                        SQL_QUERY_BEGIN, snapshot, source->relation);
    Db *db = env_connect(source->env, DB_READING, NULL);

    if (!db || db_exec(db, join, NULL))
        return db;
    env_disconnect(source->env, db);
    return NULL;
}

static bool start_stripe(Stripes *self, Lane *lane, Error **error)
{
    int64_t first = self->next_page;

    if (first >= self->pages)
        return true;
    self->next_page += STRIPE_PAGES;
    g_autofree char *select =
        g_strdup_printf("%s AND q.ctid >= '(%" PRId64 ",0)' AND q.ctid < '(%" PRId64 ",0)'", self->select,
                        first, MIN(self->next_page, self->pages));

    lane->stream = row_stream_open(lane->db, select, DB_NO_ARGS, self->source->columns->count, error);
    return lane->stream != NULL;
}

bool stripes_open(const QuerySource *source, const char *select, Stripes **stripes, Error **error)
{
    *stripes = NULL;
    if (source->statement)
        return true;
    g_autoptr(PGresult) table =
        db_query(source->db, SQL_QUERY_SHARE_SCAN, DB_ARGS(source->relation, DB_LONG(LEAST_PAGES)), error);
    Db *other = PQntuples(table) == 1 ? join_snapshot(source, db_text(table, 0, 1)) : NULL;

    if (!other)
        return table != NULL;
    Stripes *self = *stripes = g_new(Stripes, 1);

    *self = (Stripes){source, g_strdup(select), db_long(table, 0, 0), .lanes = {{source->db}, {other}}, 2};
    while (self->count < MOST_LANES && (other = join_snapshot(source, db_text(table, 0, 1))))
        self->lanes[self->count++].db = other;
    for (int i = 0; i < self->count; i++) {
        if (!start_stripe(self, &self->lanes[i], error))
            return false;
    }
    return true;
}

bool stripes_next(Stripes *stripes, const BinaryValue **row, Error **error)
{
    *row = NULL;
    for (Lane *lane; (lane = &stripes->lanes[stripes->current])->stream;) {
        if (!row_stream_next(lane->stream, row, error))
            return false;
        if (*row)
            return true;
        g_clear_pointer(&lane->stream, row_stream_close);
        stripes->current = (stripes->current + 1) % stripes->count;
        if (!start_stripe(stripes, lane, error))
            return false;
    }
    return true;
}

void stripes_close(Stripes *stripes)
{
    for (int i = 0; i < stripes->count; i++) {
        g_clear_pointer(&stripes->lanes[i].stream, row_stream_close);
        if (i > 0)
            env_disconnect(stripes->source->env, stripes->lanes[i].db);
    }
    g_free(stripes->select);
    g_free(stripes);
}
