#include "items/statement.h"
#include "tests/support/sandbox.h"

TestSuite(statement, .init = folder_up, .fini = folder_down);

/* Each statement as "text {names}", one a line. */
static const char *split(const char *script)
{
    g_autoptr(Error) error = NULL;
    g_autoptr(GPtrArray) statements = statement_split(script, &error);
    g_autoptr(GString) shown = g_string_new(error ? error->message : "");

    for (guint i = 0; statements && i < statements->len; i++) {
        const Statement *statement = statements->pdata[i];

        g_string_append_printf(shown, "%s%s {", i ? "\n" : "", statement->text);
        for (guint j = 0; j < statement->names->len; j++)
            g_string_append_printf(shown, "%s%s", j ? "," : "", (char *)statement->names->pdata[j]);
        g_string_append_c(shown, '}');
    }
    return text_of("%s", shown->str);
}

Test(statement, numbers_each_name_once)
{
    cr_assert_str_eq(split("SELECT :a, :run.date::date, :a LIMIT:n"),
                     "SELECT $1, $2::date, $1 LIMIT $3 {a,run.date,n}");
}

Test(statement, leaves_colons_that_are_not_parameters)
{
    const char *text = "SELECT ':a;', 'it''s :b', E'\\':c'':c\\';', \":d\", $$:e;$$, $x$ $$ :f $x$, a$b$ "
                       "/* :g /* ; */ :h */ -- :i;\n, x::int, f(a := 1), v[1:n], v[lo : hi], v[f(1):n]";

    cr_assert_str_eq(split(text), text_of("%s {}", text));
}

Test(statement, finds_parameters_in_brackets)
{
    cr_assert_str_eq(split("SELECT ARRAY[:a, :b], v[:a], v[:a : :b]"),
                     "SELECT ARRAY[$1, $2], v[$1], v[$1 : $2] {a,b}");
}

Test(statement, splits_a_script)
{
    cr_assert_str_eq(split("-- first\nDELETE FROM t WHERE a = :a; ;\nSELECT :b -- last\n; /* end */"),
                     "DELETE FROM t WHERE a = $1 {a}\nSELECT $1 {b}");
    cr_assert_str_eq(split("CREATE FUNCTION f() BEGIN ATOMIC SELECT CASE WHEN a THEN 1 END; END; SELECT 2"),
                     "CREATE FUNCTION f() BEGIN ATOMIC SELECT CASE WHEN a THEN 1 END; END {}\nSELECT 2 {}");
}

Test(statement, refuses_what_is_never_closed)
{
    cr_assert_str_eq(split("SELECT 'a, 2"), "this quote or comment in the SQL is never closed: 'a, 2");
}

Test(statement, names_a_missing_parameter)
{
    g_autoptr(Error) error = NULL;
    g_autoptr(Statement) statement = statement_parse("SELECT :day, :none", NULL);
    g_autofree const char **bound = statement_bind(statement, json_of("{'day':'1','none':null}"), NULL);

    cr_assert_str_eq(bound[0], "1");
    cr_assert_null(bound[1]);
    cr_assert_null(statement_bind(statement, json_of("{'days':'1'}"), &error));
    cr_assert_str_eq(error->message,
                     "the SQL uses :day, which is not a parameter of the job; the nearest is :days");
}
