#include "items/write/table/target.h"

#include "sql/table.h"

#define IDENTIFIER "(\"([^\"]|\"\")+\"|[^\\s\".]+)"

enum {
    AT_OID,
    AT_TABLE,
    AT_SCHEMA,
    AT_KIND,
    AT_ROW_SECURITY,
    AT_TRIGGERS,
    AT_INDEXES,
    AT_TEMPORARY,
    AT_NAME,
    AT_TYPE,
    AT_MODIFIER,
    AT_TYPE_NAME,
    AT_COLLATION,
    AT_NOT_NULL,
    AT_DEFAULT,
    AT_IDENTITY,
    AT_GENERATED,
};

static bool is_sql_name(const char *name)
{
    return g_regex_match_simple("^" IDENTIFIER "(\\." IDENTIFIER ")?$", name,
                                G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0);
}

/* A dot in the middle ends the name of a schema. */
static char *quote_as_spelled(const char *name)
{
    g_auto(GStrv) parts = g_strsplit(name, ".", 2);

    if (!parts[0] || !parts[1] || !*parts[0] || !*parts[1])
        return db_quote_name(name);
    g_autofree char *schema = db_quote_name(parts[0]);
    g_autofree char *table = db_quote_name(parts[1]);

    return g_strconcat(schema, ".", table, NULL);
}

char *target_sql_name(const char *name)
{
    if (!is_sql_name(name))
        return quote_as_spelled(name);
    g_autoptr(GRegex) part = g_regex_new(IDENTIFIER, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    GString *quoted = g_string_new(NULL);

    for (g_regex_match(part, name, 0, &match); g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_autofree char *text = g_match_info_fetch(match, 0);
        g_autofree char *lower = g_ascii_strdown(text, -1);

        g_string_append(quoted, quoted->len > 0 ? "." : "");
        g_string_append_printf(quoted, *text == '"' ? "%s" : "\"%s\"", *text == '"' ? text : lower);
    }
    return g_string_free(quoted, FALSE);
}

json_t *target_name_readings(const char *name)
{
    g_autofree char *as_sql = target_sql_name(name);
    g_autofree char *as_spelled = quote_as_spelled(name);
    g_autofree char *whole = db_quote_name(name);

    return json_pack("[ooo]", json_text(as_sql), json_text(as_spelled), json_text(whole));
}

static PGresult *query_columns(Db *db, const char *name, Error **error)
{
    g_autoptr(json_t) names = target_name_readings(name);

    return db_query(
        db, SQL_TABLE_COLUMNS,
        DB_ARGS(context_string_at(names, 0), context_string_at(names, 1), context_string_at(names, 2)),
        error);
}

static Column column_at(const PGresult *result, int row)
{
    char identity = *db_text(result, row, AT_IDENTITY);

    return (Column){.name = db_text(result, row, AT_NAME),
                    .quoted = db_quote_name(db_text(result, row, AT_NAME)),
                    .type_name = db_text(result, row, AT_TYPE_NAME),
                    .collation = db_text(result, row, AT_COLLATION),
                    .type = (Oid)db_long(result, row, AT_TYPE),
                    .modifier = (int32_t)db_long(result, row, AT_MODIFIER),
                    .not_null = db_bool(result, row, AT_NOT_NULL),
                    .has_default = db_bool(result, row, AT_DEFAULT) || identity,
                    .generated = *db_text(result, row, AT_GENERATED) != '\0',
                    .always_identity = identity == 'a'};
}

Target *target_read(Db *db, const char *name, Error **error)
{
    g_autoptr(PGresult) result = query_columns(db, name, error);

    if (!result)
        return NULL;
    if (PQntuples(result) == 0) {
        error_raise(error, ERROR_USAGE, "table \"%s\" does not exist in database \"%s\"", name,
                    PQdb(db_conn(db)));
        return NULL;
    }
    char kind = *db_text(result, 0, AT_KIND);

    if (!strchr("rpvf", kind)) {
        error_raise(error, ERROR_USAGE, "\"%s\" is not a table or a view, so it cannot take rows", name);
        return NULL;
    }
    Target *target = g_new(Target, 1);
    g_autofree char *quoted = db_quote_name(db_text(result, 0, AT_TABLE));

    *target = (Target){.oid = db_text(result, 0, AT_OID),
                       .name = db_text(result, 0, AT_TABLE),
                       .schema = db_text(result, 0, AT_SCHEMA),
                       .qualified = g_strconcat(db_text(result, 0, AT_SCHEMA), ".", quoted, NULL),
                       .view = kind == 'v',
                       .partitioned = kind == 'p',
                       .foreign = kind == 'f',
                       .row_security = db_bool(result, 0, AT_ROW_SECURITY),
                       .may_use_temporary = db_bool(result, 0, AT_TEMPORARY),
                       .has_triggers = db_bool(result, 0, AT_TRIGGERS) || kind == 'p',
                       .has_indexes = db_bool(result, 0, AT_INDEXES) || kind == 'p',
                       .columns = g_new(Column, PQntuples(result)),
                       .count = PQntuples(result)};
    for (int i = 0; i < target->count; i++)
        target->columns[i] = column_at(result, i);
    target->result = g_steal_pointer(&result);
    return target;
}

void target_free(Target *target)
{
    for (int i = 0; i < target->count; i++)
        g_free(target->columns[i].quoted);
    g_free(target->columns);
    g_free(target->qualified);
    json_decref(target->rules);
    PQclear(target->result);
    g_free(target);
}

bool target_read_rules(Target *target, Db *db, const char *staging_prefix, bool heirs, Error **error)
{
    g_autoptr(PGresult) result =
        db_query(db, SQL_TABLE_RULES, DB_ARGS(target->oid, staging_prefix, heirs ? "t" : "f"), error);

    if (result)
        target->rules = json_parse(db_text(result, 0, 0), (size_t)PQgetlength(result, 0, 0), error);
    return target->rules != NULL;
}
