/* Cuts a query into ranges: by its key, or by a list that further SQL gives. */
#include "items/read/query/source.h"

#include "sql/query.h"

#define MAX_LISTED_RANGES 10000
#define SAMPLE_PER_RANGE 100
#define LEAST_SAMPLE 10000

/* The keys that cut a random sample into equal parts. Only the sample is sorted, and since it follows the
 * rows rather than the span of the keys, skew does not matter. */
static const char BOUNDS[] = "SELECT DISTINCT k FROM ("
                             " SELECT k, row_number() OVER (ORDER BY k) AS i, count(*) OVER () AS n FROM ("
                             "  SELECT c%1$d AS k FROM %2$s %3$s %4$s WHERE c%1$d IS DISTINCT FROM NULL"
                             "  ORDER BY random() LIMIT %5$d) AS sample) AS ranked "
                             "WHERE i < n AND i * %6$d / n > (i - 1) * %6$d / n ORDER BY k";

static bool add_listed(const PGresult *list, Ranges *ranges, Error **error)
{
    if (PQntuples(list) > MAX_LISTED_RANGES)
        return error_set(error, ERROR_USAGE, "\"ranges\" gives more than %d rows", MAX_LISTED_RANGES);
    /* No ranges at all would mean the whole input. */
    if (PQntuples(list) == 0)
        context_set_bool(ranges_add(ranges), POSITION_DONE, true);
    for (int row = 0; row < PQntuples(list); row++) {
        Context *position = ranges_add(ranges);

        for (int column = 0; column < PQnfields(list); column++) {
            g_autofree char *name = g_strconcat(POSITION_PARAMETER, PQfname(list, column), NULL);

            json_object_set_new(position, name, json_text(db_text(list, row, column)));
        }
    }
    return true;
}

static bool check_listed_parameters(const QuerySource *source, const PGresult *list, Error **error)
{
    g_autoptr(Context) values = json_copy((Context *)source->env->values);
    bool used = false;

    for (int column = 0; column < PQnfields(list); column++) {
        context_set_string(values, PQfname(list, column), "");
        used |= g_ptr_array_find_with_equal_func(source->statement->names, PQfname(list, column), g_str_equal,
                                                 NULL);
    }
    g_autofree const char **bound = statement_bind(source->statement, values, error);

    return bound && (used || error_set(error, ERROR_USAGE,
                                       "\"sql\" uses no column of \"ranges\" as a :parameter, so every range "
                                       "would read the same rows"));
}

static bool split_by_list(const QuerySource *source, const char *sql, Ranges *ranges, Error **error)
{
    g_autoptr(Statement) statement = statement_parse(sql, error);

    if (!statement)
        return false;
    g_autofree char *unlimited = statement->text;

    statement->text = g_strdup_printf("SELECT * FROM (%s) AS q LIMIT %d", unlimited, MAX_LISTED_RANGES + 1);
    g_autoptr(PGresult) list = statement_run(statement, source->db, source->env->values, error);

    if (!list)
        error_prefix(error, "ranges: ");
    return list && check_listed_parameters(source, list, error) && add_listed(list, ranges, error);
}

/* `sampling` is a TABLESAMPLE clause, or NULL. */
static PGresult *find_bounds(const QuerySource *source, int key, int wanted, int sample, const char *sampling,
                             Error **error)
{
    g_autofree char *sql = g_strdup_printf(BOUNDS, key, source->relation, source->alias,
                                           sampling ? sampling : "", sample, wanted);
    DbArgs args;

    if (!query_source_bind(source, source->env->values, &args, error))
        return NULL;
    PGresult *bounds = db_query(source->db, sql, args, error);

    g_free((void *)args.values);
    return bounds;
}

static bool split_by_key(const QuerySource *source, int wanted, Ranges *ranges, Error **error)
{
    int sample = (int)CLAMP((int64_t)wanted * SAMPLE_PER_RANGE, LEAST_SAMPLE, G_MAXINT);
    const char *table = source->statement ? NULL : source->relation;
    g_autoptr(PGresult) facts =
        db_query(source->db, SQL_QUERY_TABLE_FACTS, DB_ARGS(table, DB_LONG(sample)), error);

    if (!facts)
        return false;
    const char *given = context_string(source->env->settings, "key");
    const char *name = given ? given : db_text(facts, 0, 0);

    if (!name)
        return error_set(
            error, ERROR_USAGE,
            "to be split, the query needs a \"key\": the column whose ranges the partitions read");
    int key = query_source_key(source, name, error);
    g_autoptr(PGresult) bounds =
        key < 0 ? NULL : find_bounds(source, key, wanted, sample, db_text(facts, 0, 1), error);

    for (int i = 0; bounds && i <= PQntuples(bounds); i++) {
        Context *position = ranges_add(ranges);

        context_set_string(position, POSITION_KEY, given ? NULL : name);
        context_set_string(position, POSITION_AFTER, i > 0 ? db_text(bounds, i - 1, 0) : NULL);
        context_set_string(position, POSITION_UNTIL, i < PQntuples(bounds) ? db_text(bounds, i, 0) : NULL);
    }
    return bounds != NULL;
}

bool query_split(Env *env, int wanted, bool automatic, Ranges *ranges, Error **error)
{
    const char *list = context_string(env->settings, "ranges");

    if (!list && automatic && wanted > 1 && context_string(env->settings, "key"))
        env_note(env, "the query is not split, so that it sees one snapshot; set \"partitions\" to split it");
    if (!list && (automatic || wanted <= 1))
        return true;
    g_autoptr(QuerySource) source = query_source_open(env, error);

    return source &&
           (list ? split_by_list(source, list, ranges, error) : split_by_key(source, wanted, ranges, error));
}
