#include "core/chunk.h"
#include "tests/support/sandbox.h"

static Schema *schema_of(const char *names)
{
    g_auto(GStrv) list = g_strsplit(names, ",", -1);
    Schema *schema = schema_new();

    for (char **name = list; *name; name++)
        schema_add(schema, *name);
    return schema;
}

Test(schema, ignores_case_spaces_and_punctuation)
{
    g_autoptr(Schema) schema = schema_of("id,first_name,Größe");

    cr_assert_eq(schema_find(schema, "firstName", NULL), 1);
    cr_assert_eq(schema_find(schema, " First Name", NULL), 1);
    cr_assert_eq(schema_find(schema, "GRÖSSE", NULL), 2);
    cr_assert_eq(schema_find(schema, "name", NULL), -1);
}

Test(schema, exact_match_wins_and_a_tie_is_an_error)
{
    g_autoptr(Schema) schema = schema_of("a_b,ab");
    g_autoptr(Error) error = NULL;

    cr_assert_eq(schema_find(schema, "ab", NULL), 1);
    cr_assert_eq(schema_find(schema, "AB", &error), -1);
    cr_assert_str_eq(error->message, "\"AB\" could mean \"a_b\" or \"ab\"; rename one of them");
}
