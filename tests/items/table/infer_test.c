#include "core/chunk.h"
#include "items/write/table/infer.h"
#include "tests/support/sandbox.h"

TestSuite(infer, .init = folder_up, .fini = folder_down);

/* Values are separated by | and chunks by #. */
static const char *type_of(const char *values)
{
    g_autoptr(Schema) schema = schema_new();
    g_auto(GStrv) chunks = g_strsplit(values, "#", -1);

    schema_add(schema, "v");
    g_autoptr(Inference) inference = inference_new(schema);

    for (char **list = chunks; *list; list++) {
        g_autoptr(Chunk) chunk = chunk_new(schema, 0);
        g_auto(GStrv) cells = g_strsplit(*list, "|", -1);

        for (char **text = cells; *text; text++) {
            uint32_t row = chunk_add_row(chunk, 0, 0);

            chunk_cells(chunk, row)[0] = chunk_put(chunk, *text, strlen(*text));
        }
        inference_add(inference, chunk);
    }
    return inference_type(inference, 0);
}

static void assert_type(const char *type, const char *const *columns)
{
    for (; *columns; columns++)
        cr_expect_str_eq(type_of(*columns), type, "%s is %s, not %s", *columns, type_of(*columns), type);
}

#define assert_all(type, ...) assert_type(type, (const char *const[]){__VA_ARGS__, NULL})

Test(infer, picks_the_narrowest_type)
{
    assert_all("integer", "1|-2| 3 ||0", "20260131", "0|1");
    assert_all("bigint", "1#2147483648");
    assert_all("numeric", "1|2.50", "3.0", "12345678901234567890123", "1,5|2.000", "1.5e-7|1e+20|NaN", "0.5");
    assert_all("boolean", "true|FALSE", "yes|no", "Y|N", "t|f");
    assert_all("date", "2026-01-31|infinity", "03/04/2026|31/01/2026#04/05/2026", "31 Jan 2026");
    assert_all("time", "09:30|23:59:59.5");
    assert_all("timestamp", "2026-01-31|2026-01-31 10:00", "2026-01-31T10:00:00.123456000");
    assert_all("timestamptz", "2026-01-31T10:00:00Z|2026-01-31 10:00+02");
    assert_all("uuid", "123e4567-e89b-12d3-a456-426614174000");
}

Test(infer, keeps_as_text_what_a_type_would_change)
{
    assert_all("text", "|", "1#007", "01.5", "+4930123", "12E45", "555 123", "$5|$6", "5%", "(12)", "NaN");
    assert_all("text", "03/04/2026", "03/04/2026#31/01/2026", "31/01/26", "1,234", "1.234#1,5", "0930",
               "today");
    assert_all("text", "F|N", "NO|TR", "123e4567e89b12d3a456426614174000", "2026-01-31 10:00:00.123456789");
    assert_all("text", "2026-01-31 10:00Z|2026-01-31 10:00", "2026-01-31 10:00 IST", "1|x");
}

static const char *statement_for(const char *table, const char *const *fields)
{
    g_autoptr(Schema) schema = schema_new();
    g_autoptr(Error) error = NULL;

    for (; *fields; fields++)
        schema_add(schema, *fields);
    g_autoptr(Inference) inference = inference_new(schema);
    g_autofree char *statement = inference_statement(inference, table, &error);

    return text_of("%s", statement ? statement : error->message);
}

Test(infer, quotes_names_that_match_their_fields)
{
    const char *fields[] = {"firstName", " Größe (cm)", "order", "a\"); --", "x y", "XY", "#", "xmin", NULL};

    cr_assert_str_eq(
        statement_for("Sales.\"Q1 list\"", fields),
        "CREATE TABLE \"sales\".\"Q1 list\" (\n    \"first_name\" text,\n    \"größe_cm\" text,\n"
        "    \"order\" text,\n    \"a\" text,\n    \"x y\" text,\n    \"XY\" text,\n    \"#\" text,\n"
        "    \"xmin_\" text\n);\n");
    assert_contains(statement_for("t (a int); --", fields), "CREATE TABLE \"t (a int); --\" (");
    assert_contains(statement_for("t", (const char *[]){text_of("%064d", 1), NULL}),
                    "takes 1 to 63 bytes; rename it");
}
