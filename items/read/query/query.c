/* The `query` reader. It can resume only where the key changes, so it looks one row ahead. */
#include "sql/query.h"
#include "core/chunk.h"
#include "items/read/query/source.h"
#include "items/read/query/stripes.h"

static const Setting SETTINGS[] = {
    {"sql", SETTING_LITERAL, "A SELECT, in which `:name` stands for a parameter of the job."},
    {"table", SETTING_TEXT, "Instead of `sql`: a table or view to read in full."},
    {"key", SETTING_TEXT,
     "The column to order, resume and split by. It may repeat or be NULL. Without it, the rows are committed "
     "together, and a restart reads them all again."},
    {"ranges", SETTING_LITERAL,
     "A SELECT that lists the partitions. `sql` runs once for each of its rows, whose columns are further "
     "parameters."},
    {.members = CONNECTION_SETTINGS},
    {0},
};

typedef struct {
    QuerySource *source;
    Context *values;
    GQueue selects;          /* the statements that are still to run */
    RowStream *stream;       /* the one that is running, */
    Stripes *stripes;        /* or the same in several */
    const BinaryValue *next; /* the row ahead, or NULL */
    uint32_t width;          /* the columns, and perhaps a rank */
    int key;                 /* or -1 */
    int witness;             /* the value whose bytes change exactly when the key does */
    GString *last_witness;
    bool last_was_null;
    bool started;
    bool unfinished; /* the last chunk ended within a key */
} Query;

static bool query_check(const Context *settings, Error **error)
{
    const char *sql = context_string(settings, "sql");

    if (!sql == !context_string(settings, "table"))
        return error_set(error, ERROR_USAGE, "give either \"sql\" or \"table\"");
    if (!sql && context_string(settings, "ranges"))
        return error_set(error, ERROR_USAGE, "\"ranges\" needs \"sql\" that uses its columns as parameters");
    g_autoptr(Statement) statement = sql ? statement_parse(sql, error) : NULL;

    return !sql || statement;
}

/* Equal keys can be spelled differently, as 1.0 and 1.00 are. Then only the server can tell where the key
 * changes, and it is asked for each row's rank. */
static bool choose_witness(Query *self, Error **error)
{
    const ColumnType *type = self->source->types[self->key];
    bool ranked = !type->one_spelling;

    if (!ranked && type->kind == FIELD_TEXT) {
        g_autoptr(PGresult) loose = db_query(self->source->db, SQL_QUERY_LOOSE_COLLATIONS, DB_NO_ARGS, error);

        if (!loose)
            return false;
        ranked = db_bool(loose, 0, 0);
    }
    self->witness = ranked ? (int)self->width++ : self->key;
    return true;
}

static GString *select_new(const Query *self)
{
    const QuerySource *source = self->source;
    GString *select = g_string_new("SELECT ");

    for (uint32_t i = 0; i < source->columns->count; i++) {
        g_autofree char *column = g_strdup_printf("q.c%u", i);

        g_string_append(select, i ? ", " : "");
        g_string_append_printf(select, source->types[i]->select, column);
    }
    if (self->witness != self->key)
        g_string_append_printf(select, ", dense_rank() OVER (ORDER BY q.c%d)", self->key);
    g_string_append_printf(select, " FROM %s %s WHERE true", source->relation, source->alias);
    return select;
}

static bool add_bound(const Query *self, GString *select, const char *comparison, const char *bound,
                      Error **error)
{
    char *literal = bound ? PQescapeLiteral(db_conn(self->source->db), bound, strlen(bound)) : NULL;

    if (literal)
        g_string_append_printf(select, " AND q.c%d %s %s", self->key, comparison, literal);
    PQfreemem(literal);
    return !bound || literal || db_check(self->source->db, NULL, error);
}

/* NULL keys get a statement of their own, since an OR would keep the server from walking an index. */
static bool add_selects(Query *self, const Context *position, Error **error)
{
    const char *after = context_string(position, POSITION_AFTER);
    const char *until = context_string(position, POSITION_UNTIL);
    g_autoptr(GString) select = select_new(self);

    if (after && !until)
        g_queue_push_tail(&self->selects,
                          g_strdup_printf("%s AND q.c%d IS NOT DISTINCT FROM NULL", select->str, self->key));
    if (!add_bound(self, select, ">", after, error) || !add_bound(self, select, "<=", until, error))
        return false;
    if (self->key >= 0)
        g_string_append_printf(select, " ORDER BY q.c%d", self->key);
    g_queue_push_head(&self->selects, g_strdup(select->str));
    return true;
}

static bool set_up(Query *self, const Env *env, const Context *position, Error **error)
{
    const char *key = context_string(position, POSITION_KEY);
    g_autoptr(Context) listed = context_extract(position, POSITION_PARAMETER);
    DbArgs args = DB_NO_ARGS;

    json_object_update(self->values, (Context *)env->values);
    json_object_update(self->values, listed);
    if (!context_string(env->settings, "ranges") &&
        !query_source_bind(self->source, self->values, &args, error))
        return false;
    g_free((void *)args.values);

    self->width = self->source->columns->count;
    if (!key)
        key = context_string(env->settings, "key");
    if (key) {
        self->key = query_source_key(self->source, key, error);
        if (self->key < 0 || !choose_witness(self, error))
            return false;
    }
    return context_bool(position, POSITION_DONE) || add_selects(self, position, error);
}

static void end_select(Query *self)
{
    g_clear_pointer(&self->stream, row_stream_close);
    g_clear_pointer(&self->stripes, stripes_close);
}

static void query_close(void *state)
{
    Query *self = state;

    end_select(self);
    query_source_close(self->source);
    json_decref(self->values);
    g_queue_clear_full(&self->selects, g_free);
    g_string_free(self->last_witness, TRUE);
    g_free(self);
}

static void *query_open(Env *env, const Context *position, Schema *schema, Error **error)
{
    QuerySource *source = query_source_open(env, error);

    if (!source)
        return NULL;
    Query *self = g_new(Query, 1);

    *self = (Query){source, json_object(), .key = -1, .witness = -1, .last_witness = g_string_new(NULL)};
    if (!set_up(self, env, position, error)) {
        query_close(self);
        return NULL;
    }
    for (uint32_t i = 0; i < source->columns->count; i++) {
        Field *field = schema_add(schema, source->columns->fields[i].name);

        field->kind = source->types[i]->kind;
        field->spelling.canonical = true;
    }
    return self;
}

static bool start_next_select(Query *self, Error **error)
{
    g_autofree char *select = g_queue_pop_head(&self->selects);
    DbArgs args;

    if (self->key < 0 && !stripes_open(self->source, select, &self->stripes, error))
        return false;
    if (self->stripes)
        return true;
    if (!query_source_bind(self->source, self->values, &args, error))
        return false;
    self->stream = row_stream_open(self->source->db, select, args, self->width, error);
    g_free((void *)args.values);
    return self->stream != NULL;
}

/* Moves `next` on. After the last row the snapshot ends, so that its locks cannot hold up the writer. */
static bool advance(Query *self, Error **error)
{
    while (self->stream || self->stripes || !g_queue_is_empty(&self->selects)) {
        if (!self->stream && !self->stripes && !start_next_select(self, error))
            return false;
        if (self->stripes ? !stripes_next(self->stripes, &self->next, error)
                          : !row_stream_next(self->stream, &self->next, error))
            return false;
        if (self->next)
            return true;
        end_select(self);
    }
    return db_commit(self->source->db, error);
}

static void add_row(const Query *self, Chunk *chunk, uint64_t ordinal)
{
    uint32_t row = chunk_add_row(chunk, 0, ordinal);
    Cell *cells = chunk_cells(chunk, row);
    const ColumnType *const *types = self->source->types;
    const BinaryValue *values = self->next;

    for (uint32_t i = 0, count = self->source->columns->count; i < count; i++) {
        if (values[i].bytes)
            cells[i] = types[i]->decode(chunk, values[i].bytes, values[i].len);
    }
}

static void remember_key(Query *self)
{
    const BinaryValue *witness = &self->next[self->witness];

    self->last_was_null = !self->next[self->key].bytes;
    g_string_truncate(self->last_witness, 0);
    g_string_append_len(self->last_witness, (const char *)witness->bytes, (gssize)witness->len);
}

static bool key_changed(const Query *self)
{
    const BinaryValue *witness = &self->next[self->witness];

    return !self->last_was_null && (!self->next[self->key].bytes || witness->len != self->last_witness->len ||
                                    memcmp(witness->bytes, self->last_witness->str, witness->len) != 0);
}

/* A chunk that follows an unfinished one ends with that key. Otherwise keys that repeat often would hardly
 * ever end where a chunk does, and nothing would be committed. */
static bool fill_chunk(Query *self, Chunk *chunk, uint64_t rows_before, Error **error)
{
    bool full = false;
    bool changed = false;

    while (self->next && !full && !changed) {
        add_row(self, chunk, rows_before + chunk->count + 1);
        full = chunk_full(chunk);
        bool watching = self->key >= 0 && (full || self->unfinished);

        if (watching)
            remember_key(self);
        if (!advance(self, error))
            return false;
        changed = watching && self->next && key_changed(self);
    }
    self->unfinished = self->next && !changed;
    return true;
}

static bool query_read(void *state, Chunk *chunk, Context *position, bool *done, Error **error)
{
    Query *self = state;
    int64_t rows_before = context_long(position, POSITION_ROWS, 0);

    if ((!self->started && !advance(self, error)) || !fill_chunk(self, chunk, (uint64_t)rows_before, error)) {
        error_prefix(error, "reading the query: ");
        return false;
    }
    self->started = true;
    chunk->open_ended = self->unfinished;
    *done = !self->next;
    context_set_long(position, POSITION_ROWS, rows_before + chunk->count);
    if (*done) {
        context_set_bool(position, POSITION_DONE, true);
    } else if (!self->unfinished) {
        Cell key = chunk_cells(chunk, chunk->count - 1)[self->key];

        json_object_set_new(position, POSITION_AFTER, json_stringn(chunk_text(chunk, key), key.len));
    }
    return true;
}

const ReaderType query_reader = {
    {"query", "Streams the rows of a table or of a SELECT.", SETTINGS, query_check},
    .split = query_split,
    .open = query_open,
    .read = query_read,
    .close = query_close,
};
