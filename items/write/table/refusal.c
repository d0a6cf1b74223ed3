#include "items/write/table/refusal.h"

/* The line of the error's context that says "COPY table, line 3, column c: ...", from its number on. */
static const char *copy_place(const PGresult *result)
{
    const char *context = PQresultErrorField(result, PG_DIAG_CONTEXT);
    const char *copy = context && !g_str_has_prefix(context, "COPY ") ? strstr(context, "\nCOPY ") : context;
    const char *line = copy ? strstr(copy, ", line ") : NULL;

    return line ? line + strlen(", line ") : NULL;
}

static const char *copy_column(const PGresult *result)
{
    const char *place = copy_place(result);
    const char *rest = place ? place + strspn(place, G_CSET_DIGITS) : "";

    return g_str_has_prefix(rest, ", column ") ? rest + strlen(", column ") : NULL;
}

static bool is_about_a_row(const PGresult *result)
{
    /* Cardinality, data, integrity, a view's check option, PL/pgSQL, and a value too large for an index. */
    static const char *const row_states[] = {"21", "22", "23", "44", "P0", "54000"};
    /* A sequence that ran out, and a fault in what we sent. */
    static const char *const other_states[] = {"2200H", "22P03", "22P04", NULL};
    /* RAISE with a code of the user's own, and row-level security, which shares its code with privileges. */
    static const char *const row_sources[] = {"exec_stmt_raise", "ExecWithCheckOptions", NULL};
    const char *sqlstate = PQresultErrorField(result, PG_DIAG_SQLSTATE);
    const char *source = PQresultErrorField(result, PG_DIAG_SOURCE_FUNCTION);

    if (!sqlstate || g_strv_contains(other_states, sqlstate))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(row_states); i++) {
        if (g_str_has_prefix(sqlstate, row_states[i]))
            return true;
    }
    /* Some types, such as tsvector, report bad input as a syntax error. */
    return (source && g_strv_contains(row_sources, source)) ||
           (strcmp(sqlstate, "42601") == 0 && copy_column(result));
}

static void describe_refusal(const PGresult *result, Refusal *refusal)
{
    const char *detail = PQresultErrorField(result, PG_DIAG_MESSAGE_DETAIL);
    const char *named = PQresultErrorField(result, PG_DIAG_COLUMN_NAME);
    const char *hinted = copy_column(result);
    const char *valid_end;

    *refusal = (Refusal){.row = -1};
    g_strlcpy(refusal->sqlstate, PQresultErrorField(result, PG_DIAG_SQLSTATE), sizeof refusal->sqlstate);
    if (named)
        g_strlcpy(refusal->column, named, sizeof refusal->column);
    else if (hinted)
        g_strlcpy(refusal->column, hinted, MIN(strcspn(hinted, ":\n") + 1, sizeof refusal->column));
    g_snprintf(refusal->reason, sizeof refusal->reason, "%s%s%s",
               PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY), detail ? ": " : "", detail ? detail : "");
    g_utf8_validate(refusal->reason, -1, &valid_end);
    refusal->reason[valid_end - refusal->reason] = '\0';
}

Outcome refusal_judge(Db *db, const PGresult *result, Refusal *refusal, Error **error)
{
    g_autoptr(Error) cause = NULL;

    if (db_check(db, result, &cause))
        return WRITE_OK;
    if (!error_is(cause, ERROR_FAILED) || !is_about_a_row(result)) {
        error_pass(error, &cause);
        return WRITE_FAILED;
    }
    describe_refusal(result, refusal);
    return WRITE_REFUSED;
}

int64_t refusal_copy_line(const PGresult *result)
{
    const char *place = copy_place(result);

    return place ? g_ascii_strtoll(place, NULL, 10) : 0;
}
