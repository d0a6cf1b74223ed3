#include "core/value/value.h"
#include "tests/support/sandbox.h"

TestSuite(value, .init = folder_up, .fini = folder_down);

/* The text form, "NULL", the SQLSTATE and the problem, or "?" and the problem. */
static const char *read_with(ValueRules *rules, const char *text)
{
    size_t len = strlen(text);
    g_autofree char *exact = g_memdup2(text, MAX(len, 1));
    g_autofree char *form = g_malloc(value_room(rules, len));
    Value value;

    switch (value_parse(rules, exact, len, &value)) {
    case VALUE_NULL:
        return "NULL";
    case VALUE_INVALID:
        return text_of("%s %s", value.sqlstate, value.problem);
    case VALUE_AMBIGUOUS:
        return text_of("? %s", value.problem);
    default:
        return text_of("%.*s", (int)(value_put_text(rules, &value, form) - form), form);
    }
}

/* Pairs of a text and what it reads as. A reading that ends in a space stands for all that start so. */
static void assert_pairs(ValueRules rules, const char *const *pairs)
{
    for (; *pairs; pairs += 2) {
        ValueRules fresh = rules;
        const char *reading = read_with(&fresh, pairs[0]);

        cr_expect(g_str_has_suffix(pairs[1], " ") ? g_str_has_prefix(reading, pairs[1])
                                                  : strcmp(reading, pairs[1]) == 0,
                  "\"%s\" reads as \"%s\", not \"%s\"", pairs[0], reading, pairs[1]);
    }
}

#define assert_reads(rules, ...) assert_pairs(rules, (const char *const[]){__VA_ARGS__, NULL})
#define RULES(...) ((ValueRules){.modifier = -1, .type = __VA_ARGS__})

static ValueRules formatted(ValueType type, const char *format)
{
    ValueRules rules = {.type = type};

    value_set_format(&rules, format);
    return rules;
}

Test(value, empty_is_null_except_in_text)
{
    assert_reads(RULES(TYPE_TEXT), "", "", " a", " a");
    assert_reads(RULES(TYPE_INT4), "", "NULL", " \t", "NULL");
    assert_reads(RULES(TYPE_JSONB), "", "NULL");
    assert_reads(RULES(TYPE_OTHER), "", "NULL");
    assert_reads(RULES(TYPE_INT4, .canonical = true), "", "22P02 is empty");
}

Test(value, integers)
{
    assert_reads(RULES(TYPE_INT8), " 7\u00A0", "7", "3.0", "3", "3,00", "3", "1e+05", "100000", "1 234",
                 "1234", "1,234,567", "1234567", "(12)", "-12", "12-", "-12", "\u221212", "-12");
    assert_reads(RULES(TYPE_INT8), "3.5", "22P02 is not a whole number", "1.23457E+11", "22P02 has lost ",
                 "-", "22P02 ", "(-1)", "22P02 ", "1 2", "22P02 ", "9223372036854775808", "22003 ");
    assert_reads(RULES(TYPE_INT8), "1.000", "? could be 1000 or 1.000; set \"decimal\" to \".\" or \",\"",
                 "1,000", "? ");
    assert_reads(RULES(TYPE_INT8, .canonical = true, .decimal = '.'), "1e+15", "1000000000000000");
}

Test(value, a_number_that_reads_one_way_needs_no_convention)
{
    assert_reads(RULES(TYPE_NUMERIC), "1,5", "1.5", "1,234.50", "1234.50", "1.234,50", "1234.50", "0,123",
                 "0.123", "1234,567", "1234.567", "1'234.5", "1234.5", "1\u202F234,5", "1234.5",
                 "12,34,567.8", "1234567.8", "1.234", "1.234", "12345678901234567.89",
                 "12345678901234567.89");
    assert_reads(RULES(TYPE_NUMERIC), "-1,234",
                 "? could be -1234 or -1.234; set \"decimal\" to \".\" or \",\"", "1,23,4", "22P02 ", "1.2.3",
                 "22P02 ", "1,234 567", "22P02 ", "192.168.1.1", "22P02 ");
}

Test(value, a_settled_mark_decides)
{
    assert_reads(RULES(TYPE_NUMERIC, .decimal = ','), "1.234", "1234", "1,234", "1.234", "1.5",
                 "22P02 is not a number in a column whose decimal mark is \",\"");
    assert_reads(RULES(TYPE_NUMERIC, .decimal = '.'), "1,234", "1234", "1,5", "22P02 ");
}

Test(value, a_late_decimal_comma_casts_doubt_on_points)
{
    ValueRules point_first = RULES(TYPE_NUMERIC);
    ValueRules comma_first = RULES(TYPE_NUMERIC);

    cr_assert_str_eq(read_with(&point_first, "1.234"), "1.234");
    assert_reads(point_first, "1,5", "? belongs with a decimal comma, ");
    cr_assert_str_eq(read_with(&comma_first, "1,5"), "1.5");
    assert_reads(comma_first, "1.234", "? could be 1234 ");
}

Test(value, currency_and_percent_signs)
{
    assert_reads(RULES(TYPE_NUMERIC, .currency = '$'), "$1,234.50", "1234.50", "-$5", "-5", "$ (5.00)",
                 "-5.00", "($5)", "-5", "5", "5", "5 €", "22P02 has a currency sign ", "$", "22P02 ", "$5$",
                 "22P02 ");
    assert_reads(RULES(TYPE_NUMERIC, .currency = 0x20AC), "-1.234,50\u00A0€", "-1234.50");
    assert_reads(RULES(TYPE_NUMERIC), "$5", "22P02 has a currency sign ", "12.5 %",
                 "22P02 is a percentage, ");
    assert_reads(RULES(TYPE_MONEY), "-$1,234.50", "-1234.50", "1,5", "1.5");
}

Test(value, dates)
{
    static const char *const spellings[] = {
        "2026/1/31",   "2026.01.31", "20260131",      "31 January 2026",
        "31-JAN-2026", "31JAN2026",  "Jan. 31, 2026", "Saturday, January 31st, 2026",
        "2026-Jan-31", "31/01/2026", "1/31/2026",     "31.1.2026 0:00"};

    for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++)
        assert_reads(RULES(TYPE_DATE), spellings[i], "2026-01-31");
    assert_reads(RULES(TYPE_DATE), "03/03/2026", "2026-03-03", "2026-02-30", "22008 ", "0000-00-00", "22008 ",
                 "45000", "22007 ", "99/99/99", "22007 ", "2026-01-31x", "22007 ", "1/2-2026", "22007 ",
                 "Jan 2026", "22007 ", "03/04/2026 x", "22007 ");
    assert_reads(RULES(TYPE_DATE, .order = 'd'), "03/04/2026", "2026-04-03", "3.4.2026", "2026-04-03",
                 "2026-03-04", "2026-03-04", "01/31/2026",
                 "22008 is not a date in a column that puts the day first");
}

Test(value, a_date_that_reads_two_ways_names_the_setting)
{
    const char *short_year =
        "? has a year of two digits, which does not tell its century; set \"date_format\" (for example "
        "\"%d-%b-%y\", where 69 to 99 mean 19xx)";

    assert_reads(RULES(TYPE_DATE), "03/04/2026",
                 "? could be 3 April or 4 March; set \"date_format\" (for example \"%d/%m/%Y\")", "31-Jan-26",
                 short_year, "1/31/26", "? has a year ");
    assert_reads(RULES(TYPE_TIMESTAMPTZ), "03/04/2026 10:00 Europe/Paris", "? could be ",
                 "31/01/2026 10:00 EST", "2026-01-31 10:00:00 EST");
    assert_reads(RULES(TYPE_DATE, .element_oid = 1), "{03/04/2026}", "? has an element ", "{{03/04/2026}}",
                 "? holds a date ");
    assert_reads(RULES(TYPE_DATED), "[2026-01-01,03/04/2026)", "? holds a date ",
                 "[\"2026-01-01 10:00:00.5-03\",)", "[\"2026-01-01 10:00:00.5-03\",)");
}

Test(value, times)
{
    assert_reads(RULES(TYPE_TIME), "9:05 PM", "21:05:00", "12:00\u202FAM", "00:00:00", "9 p.m.", "21:00:00",
                 "25:00", "22008 ", "9", "22007 ", "2026-01-31", "22007 ");
    assert_reads(RULES(TYPE_TIMESTAMPTZ), "Sat, 31 Jan 2026 10:00:00 GMT", "2026-01-31 10:00:00+00",
                 "31/Jan/2026:10:00:00 -0700", "2026-01-31 17:00:00+00", "20260131T100000Z",
                 "2026-01-31 10:00:00+00", "2026-01-31 10:00:00,25Z", "2026-01-31 10:00:00.250000+00",
                 "2026-01-31 10:00 UTC+2", "22007 ");
}

Test(value, date_formats)
{
    assert_reads(formatted(TYPE_TIMESTAMP, "%d/%m/%Y"), "03/04/2026 1:30 PM", "2026-04-03 13:30:00",
                 "03.04.2026", "2026-04-03 00:00:00", "2026-03-04", "2026-03-04 00:00:00", "03/04/26",
                 "? has a year ", "31/02/2026", "22008 ", "x",
                 "22007 is not a timestamp in the format %d/%m/%Y");
    assert_reads(formatted(TYPE_DATE, "%d/%m/%y"), "03/04/26", "2026-04-03", "03/04/1926", "1926-04-03",
                 "45/01/26", "22007 ");
    assert_reads(formatted(TYPE_DATE, "%Y-%d-%m"), "2026-03-04", "2026-04-03", "2026-01-31", "22007 ");
    assert_reads(formatted(TYPE_DATE, "%m%d%Y"), "03042026", "2026-03-04");
    assert_reads(formatted(TYPE_TIMESTAMPTZ, "%d.%m.%Y %H.%M.%S,%f%z"), "03.04.2026 10.00.00,5+0200",
                 "2026-04-03 08:00:00.500000+00");
    assert_reads(formatted(TYPE_TIMESTAMPTZ, "%d/%m/%Y %H:%M %Z"), "03/04/2026 10:00 EST",
                 "2026-04-03 10:00:00 EST");
    assert_reads(formatted(TYPE_TIMESTAMPTZ, "%s"), "1769853600", "2026-01-31 10:00:00+00");
    assert_reads(formatted(TYPE_TIMESTAMP, "%m/%d/%Y %I:%M:%S.%f %p"), "01/02/2026 03:04:05.123 PM",
                 "2026-01-02 15:04:05.123000");
    cr_assert_eq(formatted(TYPE_DATE, "%y-%m-%d").order, 0);
    assert_reads(formatted(TYPE_TIME, "%d/%m/%Y"), "10:30", "10:30:00");
}

Test(value, arrays_in_brackets)
{
    assert_reads(RULES(TYPE_TEXT, .element_oid = 1), "[\"a, b\", null]", "{\"a, b\",NULL}", "[]", "{}",
                 "[[\"a\"]]", "[[\"a\"]]");
}

/* Under the sanitizers, this shows that no text is read past its end, and no form outgrows its room. */
Test(value, survives_any_text)
{
    static const char *const pieces[] = {"1",  "0", "31", "2026", "999999999",   "-", "+",    ".",
                                         ",",  "/", ":",  " ",    "e",           "T", "Jan",  "PM",
                                         "BC", "(", ")",  "$",    "€",           "%", "\xC2", "\xA0",
                                         "{",  "}", "\"", "inf",  "e99999999999"};
    g_autoptr(GRand) dice = g_rand_new_with_seed(1);
    g_autoptr(Zone) zone = zone_new("Europe/Berlin");
    int sure = 0;

    for (int i = 0; i < 200000; i++) {
        ValueRules rules = RULES((ValueType)(i % (TYPE_TIME + 1)), .zone = zone, .order = i % 3 ? 0 : 'd');
        g_autoptr(GString) text = g_string_new(NULL);
        Value value;

        for (int count = g_rand_int_range(dice, 1, 9); count > 0; count--)
            g_string_append(text, pieces[g_rand_int_range(dice, 0, G_N_ELEMENTS(pieces))]);
        if (i % 7 == 0)
            value_set_format(&rules, i % 2 ? "%s" : "%d/%m/%Y %H.%f");
        if (i % 5 == 0 && rules.type >= TYPE_TEXT) {
            rules.element_oid = 1;
            g_string_append_c(g_string_prepend_c(text, '{'), '}');
        }
        g_autofree char *exact = g_memdup2(text->str, text->len);
        g_autofree char *form = g_malloc(value_room(&rules, text->len));
        Verdict verdict = value_parse(&rules, exact, text->len, &value);

        if (verdict <= VALUE_UNSURE)
            value_put_text(&rules, &value, form);
        if (verdict == VALUE_SURE)
            value_put_binary(&rules, &value, form);
        sure += verdict == VALUE_SURE;
    }
    cr_assert_gt(sure, 10000);
}
