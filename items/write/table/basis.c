#include "items/write/table/basis.h"

#include "items/write/table/storage.h"
#include "items/write/table/witness.h"
#include "sql/table.h"

#include <inttypes.h>

/* Up to this size, a table is scanned for witnesses though nothing suggests that they are gone. */
#define QUICK_SCAN_BYTES (100 << 20)

typedef struct {
    const Env *env;
    Db *db;
    const json_t *basis, *was, *now;
    const char *table;
    Finding *finding;
    bool replaced, crashed, thorough;
    bool readable, may_delete, indirect; /* see sql/table/visibility.sql */
    int64_t bytes;                       /* or -1 */
} Examination;

static bool is_staged(const Context *plan)
{
    return json_object_get(plan, "staging") != NULL;
}

bool table_basis_plan(Load *load, Error **error)
{
    const Env *env = load->env;
    g_autoptr(json_t) storage = storage_read(load->db, context_string(env->settings, "table"), error);

    if (!storage)
        return false;
    if (!json_object_get(env->plan, "basis"))
        json_object_set_new(env->plan, "basis",
                            json_pack("{sb}", "uncounted", json_object_get(env->plan, "direct") != NULL));
    json_t *basis = json_object_get(env->plan, "basis");

    json_object_set(basis, "storage", storage);
    context_set_long(basis, "planned_by", env->epoch);
    if (!load->staged)
        witness_plan(load, basis, json_object_get(storage, "keys"));
    if (context_string(storage, "recovered"))
        env_export(env, TABLES_UNLOGGED, "true");
    return true;
}

void table_basis_gather(Context *plan, const json_t *states)
{
    json_t *basis = json_object_get(plan, "basis");
    int64_t staged = 0;

    for (size_t i = 0; i < json_array_size(states); i++)
        staged += context_long(json_array_get(states, i), "staged", 0);
    if (basis && is_staged(plan))
        context_set_long(basis, "rows", staged);
    else if (basis)
        witness_gather(basis, states);
}

bool table_basis_changed(const Env *env, bool *changed, Error **error)
{
    const json_t *was = json_object_get(json_object_get(env->plan, "basis"), "storage");

    if (is_staged(env->plan))
        return true;
    g_autoptr(json_t) now = storage_read(env_transaction(env), context_string(env->settings, "table"), error);

    *changed |= !was || storage_crashed(was, now) ||
                (storage_replaced(was, now) && !context_bool(env->settings, "drained"));
    return now != NULL;
}

G_GNUC_PRINTF(3, 4) static bool find(const Examination *self, Presence presence, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    *self->finding = (Finding){presence, g_strdup_vprintf(format, args)};
    va_end(args);
    return true;
}

static bool find_lost(const Examination *self)
{
    return find(self, ROWS_LOST, "table %s is unlogged and lost its rows when PostgreSQL crashed",
                self->table);
}

/* `detail` says what the table shows. */
static bool find_doubtful(const Examination *self, const char *detail)
{
    if (!storage_same_database(self->was, self->now))
        return find(self, ROWS_DOUBTFUL,
                    "they went to database \"%s\", and table %s is now looked for in \"%s\", where %s",
                    context_string(self->was, "database"), self->table, context_string(self->now, "database"),
                    detail);
    if (self->crashed)
        return find(self, ROWS_DOUBTFUL, "table %s has unlogged rows, PostgreSQL has crashed since, and %s",
                    self->table, detail);
    if (self->replaced)
        return find(self, ROWS_DOUBTFUL, "table %s has since been truncated, rewritten or made anew, and %s",
                    self->table, detail);
    return find(self, ROWS_DOUBTFUL, "in table %s %s", self->table, detail);
}

static bool read_visibility(Examination *self, Error **error)
{
    const json_t *files = json_object_get(self->now, "files");
    g_autofree char *leaves = json_is_object(files) ? json_format(files) : NULL;
    g_autoptr(PGresult) facts = db_query(self->db, SQL_TABLE_VISIBILITY, DB_ARGS(self->table, leaves), error);

    if (!facts)
        return false;
    self->readable = db_bool(facts, 0, 0);
    self->may_delete = db_bool(facts, 0, 1);
    self->indirect = db_bool(facts, 0, 2);
    self->bytes = db_text(facts, 0, 3) ? db_long(facts, 0, 3) : -1;
    return true;
}

/* A view may take rows and yet fail to show them, and a column may have been renamed. */
static bool allow_unreadable(Examination *self, Error **cause, Error **error)
{
    self->readable = false;
    return error_is(*cause, ERROR_FAILED) || error_pass(error, cause);
}

/* Counts no further than `most`. *count is -1 if that cannot be done. */
static bool count_rows(Examination *self, int64_t most, int64_t *count, Error **error)
{
    g_autofree char *query =
        g_strdup_printf("SELECT count(*) FROM (SELECT FROM %s LIMIT %" PRId64 ") AS t", self->table, most);
    g_autoptr(Error) cause = NULL;
    g_autoptr(PGresult) result = self->readable ? db_query(self->db, query, DB_NO_ARGS, &cause) : NULL;

    if (result)
        *count = db_long(result, 0, 0);
    else
        *count = self->bytes == 0 ? 0 : -1;
    return !cause || allow_unreadable(self, &cause, error);
}

static bool judge_witnesses(const Examination *self, Witnessed found)
{
    /* Others may have changed some rows, but if they have changed all, these may be other rows. */
    bool same_rows = found.rows > 0 || (self->indirect && !self->replaced);

    if (self->thorough ? found.keys == found.sought && same_rows : found.keys > 0 || self->indirect)
        return true;
    if (self->crashed && !self->replaced && !self->indirect && found.keys == 0 &&
        context_bool(self->now, "all_unlogged"))
        return find_lost(self);
    g_autofree char *detail = g_strdup_printf("%zu of a sample of %zu of them are gone or changed",
                                              found.sought - found.rows, found.sought);

    return find_doubtful(self, detail);
}

static bool look_for_witnesses(Examination *self, Error **error)
{
    bool quick = witness_has_index(self->basis) || self->bytes <= QUICK_SCAN_BYTES;
    g_autoptr(Error) cause = NULL;
    Witnessed found;

    if (!self->thorough && !quick)
        return true;
    if (self->readable && json_array_size(json_object_get(self->basis, "witnesses")) > 0) {
        if (witness_find(self->db, self->table, self->basis, &found, &cause))
            return judge_witnesses(self, found);
        if (!allow_unreadable(self, &cause, error))
            return false;
    }
    bool doubtful =
        self->replaced || self->crashed || (self->thorough && !self->readable && self->may_delete);

    return !doubtful || find_doubtful(self, "it cannot be told whether they are still there");
}

static bool look_at_rows(Examination *self, Error **error)
{
    bool staged = is_staged(self->env->plan);
    int64_t count;

    if (!read_visibility(self, error))
        return false;
    bool each_adds_a_row = load_mode(self->env->settings) == MODE_APPEND && !staged && !self->indirect;
    int64_t least = self->thorough && each_adds_a_row ? MAX(context_long(self->basis, "rows", 0), 1) : 1;

    if (!count_rows(self, least, &count, error))
        return false;
    if (count == 0 && !storage_same_database(self->was, self->now))
        return find_doubtful(self, "it is empty");
    /* Publishing may itself replace the storage, and it leaves no witnesses. */
    if (count == 0)
        return self->crashed && (staged || !self->replaced)
                   ? find_lost(self)
                   : find(self, ROWS_EMPTY, "table %s is empty now", self->table);
    if (staged)
        return true;
    if (!look_for_witnesses(self, error))
        return false;
    g_autofree char *detail = g_strdup_printf("only %" PRId64 " rows are left", count);

    return self->finding->presence != ROWS_INTACT || count < 0 || count == least ||
           find_doubtful(self, detail);
}

/* A plan of the first release has no basis, but it names its table. */
static json_t *earlier_storage(const Env *env, Error **error)
{
    json_t *was = json_object_get(json_object_get(env->plan, "basis"), "storage");
    const char *table = context_string(json_object_get(env->plan, "direct"), "table");

    if (was)
        return json_incref(was);
    return storage_read(env_transaction(env), table ? table : context_string(env->settings, "table"), error);
}

bool table_basis_examine(const Env *env, Look look, Finding *finding, bool *holds, Error **error)
{
    const json_t *basis = json_object_get(env->plan, "basis");
    bool has_rows = basis ? context_long(basis, "rows", 0) > 0 || context_bool(basis, "uncounted")
                          : !is_staged(env->plan);

    *holds = has_rows && (look.published || !is_staged(env->plan));
    if (!*holds)
        return true;
    g_autoptr(json_t) was = earlier_storage(env, error);
    g_autoptr(json_t) now =
        was ? storage_read(env_transaction(env), context_string(env->settings, "table"), error) : NULL;

    /* A step that comes first may make the table. Otherwise planning reports that it is missing. */
    if (!storage_exists(now))
        return now != NULL;
    Examination self = {env,
                        env_transaction(env),
                        basis,
                        was,
                        now,
                        context_string(now, "table"),
                        finding,
                        storage_replaced(was, now),
                        storage_crashed(was, now)};

    self.thorough = look.depth == DEPTH_THOROUGH || self.replaced || self.crashed;
    if (!storage_same_table(was, now))
        return find(&self, ROWS_DOUBTFUL, "they went to table %s, and the step now writes to %s",
                    context_string_or(was, "table", "that is gone"), self.table);
    if (context_bool(env->settings, "drained"))
        return (!self.crashed && storage_same_database(was, now)) ||
               find_doubtful(&self, "its rows say nothing, since it is \"drained\"");
    return (look.depth == DEPTH_STORAGE && !self.thorough) || look_at_rows(&self, error);
}
