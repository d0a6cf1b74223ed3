#include "items/statement.h"

typedef struct {
    const char *marker; /* stands before a parameter's number */
    GPtrArray *statements;
    GString *text;
    GPtrArray *names;
    size_t solid_len;   /* of `text` without the comments and spaces at its end */
    int brackets;       /* open [ */
    int groups;         /* open (, BEGIN ATOMIC and CASE: a semicolon inside them ends nothing */
    bool after_operand; /* inside brackets, a colon here makes a slice */
    bool after_begin;
} Scan;

static bool starts_word(char c)
{
    return g_ascii_isalpha(c) || c == '_' || (c & 0x80);
}

static const char *word_end(const char *at, bool dollars)
{
    while (starts_word(*at) || g_ascii_isdigit(*at) || (dollars && *at == '$'))
        at++;
    return at;
}

/* The functions that find an end give NULL if there is none. A doubled quote reads as two strings. */
static const char *quoted_end(const char *at, bool backslashes)
{
    char quote = *at++;

    for (; *at; at++) {
        if (backslashes && at[1] && (*at == '\\' || (*at == quote && at[1] == quote)))
            at++;
        else if (*at == quote)
            return at + 1;
    }
    return NULL;
}

static const char *comment_end(const char *at)
{
    int depth = 0;

    while (*at) {
        int change = (at[0] == '/' && at[1] == '*') - (at[0] == '*' && at[1] == '/');

        at += change ? 2 : 1;
        depth += change;
        if (depth == 0)
            return at;
    }
    return NULL;
}

static const char *dollar_quoted_end(const char *at)
{
    const char *last = word_end(at + 1, false);

    if (*last != '$')
        return at + 1;
    g_autofree char *tag = g_strndup(at, (gsize)(last + 1 - at));
    const char *closing = strstr(last + 1, tag);

    return closing ? closing + strlen(tag) : NULL;
}

static const char *token_end(const char *at)
{
    if (*at == '\'' || *at == '"')
        return quoted_end(at, false);
    if (g_ascii_tolower(*at) == 'e' && at[1] == '\'')
        return quoted_end(at + 1, true);
    if (*at == '$')
        return dollar_quoted_end(at);
    if (g_str_has_prefix(at, "/*"))
        return comment_end(at);
    if (g_str_has_prefix(at, "--"))
        return at + strcspn(at, "\r\n");
    if (g_str_has_prefix(at, "::"))
        return at + 2;
    return starts_word(*at) ? word_end(at, true) : at + 1;
}

static bool token_is(const char *at, const char *end, const char *word)
{
    return (size_t)(end - at) == strlen(word) && g_ascii_strncasecmp(at, word, strlen(word)) == 0;
}

static void take_token(Scan *scan, const char *at, const char *end)
{
    bool blank = g_ascii_isspace(*at) || g_str_has_prefix(at, "--") || g_str_has_prefix(at, "/*");

    if (!blank || scan->text->len > 0)
        g_string_append_len(scan->text, at, end - at);
    if (blank)
        return;
    if (*at == '(' || token_is(at, end, "case") || (scan->after_begin && token_is(at, end, "atomic")))
        scan->groups++;
    else if (scan->groups > 0 && (*at == ')' || token_is(at, end, "end")))
        scan->groups--;
    scan->brackets += (*at == '[') - (*at == ']');
    scan->after_begin = token_is(at, end, "begin");
    scan->after_operand = (starts_word(*at) || g_ascii_isdigit(*at) || strchr(")]'\"", *at)) &&
                          !token_is(at, end, "when") && !token_is(at, end, "then") &&
                          !token_is(at, end, "else");
    scan->solid_len = scan->text->len;
}

static const char *take_parameter(Scan *scan, const char *at)
{
    const char *end = word_end(at + 1, false);
    guint index = scan->names->len;

    while (*end == '.' && word_end(end + 1, false) > end + 1)
        end = word_end(end + 1, false);
    g_autofree char *name = g_strndup(at + 1, (gsize)(end - at - 1));

    if (!g_ptr_array_find_with_equal_func(scan->names, name, g_str_equal, &index))
        g_ptr_array_add(scan->names, g_steal_pointer(&name));
    /* After a word, $1 would be part of it. */
    if (scan->text->len > 0 && g_ascii_isalnum(at[-1]))
        g_string_append_c(scan->text, ' ');
    g_string_append_printf(scan->text, "%s%u", scan->marker, index + 1);
    scan->solid_len = scan->text->len;
    scan->after_operand = true;
    return end;
}

static void end_statement(Scan *scan)
{
    if (scan->solid_len > 0) {
        Statement *statement = g_new(Statement, 1);

        *statement = (Statement){g_strndup(scan->text->str, scan->solid_len), scan->names};
        g_ptr_array_add(scan->statements, statement);
        scan->names = g_ptr_array_new_with_free_func(g_free);
    }
    *scan = (Scan){scan->marker, scan->statements, g_string_truncate(scan->text, 0), scan->names};
}

static bool scan_script(Scan *scan, const char *at, Error **error)
{
    while (*at) {
        const char *end = token_end(at);

        if (!end)
            return error_set(error, ERROR_USAGE, "this quote or comment in the SQL is never closed: %.40s",
                             at);
        if (*at == ':' && starts_word(at[1]) && !(scan->brackets > 0 && scan->after_operand))
            end = take_parameter(scan, at);
        else if (*at == ';' && scan->groups == 0)
            end_statement(scan);
        else
            take_token(scan, at, end);
        at = end;
    }
    end_statement(scan);
    return true;
}

static GPtrArray *split_as(const char *script, const char *marker, Error **error)
{
    g_autoptr(GPtrArray) statements = g_ptr_array_new_with_free_func((GDestroyNotify)statement_free);
    g_autoptr(GString) text = g_string_new(NULL);
    Scan scan = {marker, statements, text, g_ptr_array_new_with_free_func(g_free)};
    bool sound = scan_script(&scan, script, error);

    g_ptr_array_unref(scan.names);
    return sound ? g_steal_pointer(&statements) : NULL;
}

GPtrArray *statement_split(const char *script, Error **error)
{
    return split_as(script, "$", error);
}

Statement *statement_parse(const char *sql, Error **error)
{
    return statement_parse_as(sql, "$", error);
}

Statement *statement_parse_as(const char *sql, const char *marker, Error **error)
{
    g_autoptr(GPtrArray) statements = split_as(sql, marker, error);

    if (!statements)
        return NULL;
    if (statements->len == 1)
        return g_ptr_array_steal_index(statements, 0);
    error_raise(error, ERROR_USAGE, "the SQL must be one statement, but holds %u", statements->len);
    return NULL;
}

void statement_free(Statement *statement)
{
    g_free(statement->text);
    g_ptr_array_unref(statement->names);
    g_free(statement);
}

/* A parameter that is there as JSON null gives NULL; an absent one is an error. */
static bool statement_value(const Context *values, const char *name, const char **value, Error **error)
{
    *value = context_string(values, name);
    if (json_object_get(values, name))
        return true;

    const char *nearest = context_nearest_key(values, name);

    return error_set(error, ERROR_USAGE, "the SQL uses :%s, which is not a parameter of the job%s%s", name,
                     nearest ? "; the nearest is :" : "", nearest ? nearest : "");
}

const char **statement_bind(const Statement *statement, const Context *values, Error **error)
{
    g_autofree const char **bound = g_new0(const char *, statement->names->len + 1);

    for (guint i = 0; i < statement->names->len; i++) {
        if (!statement_value(values, statement->names->pdata[i], &bound[i], error))
            return NULL;
    }
    return g_steal_pointer(&bound);
}

PGresult *statement_run(const Statement *statement, Db *db, const Context *values, Error **error)
{
    g_autofree const char **bound = statement_bind(statement, values, error);

    return bound ? db_query(db, statement->text, (DbArgs){bound, (int)statement->names->len}, error) : NULL;
}
