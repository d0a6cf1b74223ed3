#include "core/parameters.h"

#include <criterion/criterion.h>

typedef struct {
    const char *name, *type, *text;
} Given;

Test(parameters, keys_are_those_of_spring_batch_5_and_6)
{
    static const struct {
        Given given[2];
        const char *key5, *key6;
    } cases[] = {
        {{{0}}, "d41d8cd98f00b204e9800998ecf8427e", "d41d8cd98f00b204e9800998ecf8427e"},
        {{{"run.id", "long", "001"}}, "947cce338b790a4bb6cf8425e98bcf94", "c10c24e08259063ee40f28b6aa617f12"},
        {{{"name", "string", "foo"}}, "385a02d61e05bd4eb9fc2963fd2d1c05", "e67c91b540ae6eedc616d31e3bfd0604"},
        {{{"file", "file", "in.csv"}, {"date", "date", "2024-03-01"}},
         "36d1f428a1bb64d17bd04532b6718a5a",
         "9f9e28f3b89431d1ff6c6863423f940c"},
        {{{"at", "datetime", "2024-03-01T10:15:00"}, {"Rate", "double", "10000000"}},
         "3a6ae7bd9433f328c8c322b706de1b00",
         "9139038c27e97f92284a5bfb3a592ea6"},
        {{{"city", "string", "Zürich"}},
         "e83e8f6d6fc18bc66bb29f22c2fe384d",
         "427c10d45b7088e9e417611b10ba0dc0"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Parameters) parameters = parameters_new();

        cr_assert(parameters_set(parameters, "chunk", "long", "500", false, NULL));
        for (size_t j = 0; j < 2 && cases[i].given[j].name; j++) {
            const Given *given = &cases[i].given[j];

            cr_assert(parameters_set(parameters, given->name, given->type, given->text, true, NULL));
        }
        g_autofree char *key5 = parameters_key(parameters, 5);
        g_autofree char *key6 = parameters_key(parameters, 6);

        cr_assert_str_eq(key5, cases[i].key5);
        cr_assert_str_eq(key6, cases[i].key6);
    }
}

Test(parameters, values_are_spelled_as_java_does_or_refused)
{
    static const char *const cases[][3] = {
        {"double", "1", "1.0"},
        {"double", "0.001", "0.001"},
        {"double", "0.00015", "1.5E-4"},
        {"double", "9999999", "9999999.0"},
        {"double", "-0", "-0.0"},
        {"double", "1e999"},
        {"long", "9223372036854775808"},
        {"bool", "TRUE", "true"},
        {"time", "10:15", "10:15:00"},
        {"time", "10:15:30.500", "10:15:30.5"},
        {"time", "10:15:00.000", "10:15:00"},
        {"time", "24:00"},
        {"date", "2026-02-30"},
        {"datetime", "2024-03-01 10:15", "2024-03-01T10:15:00"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Parameters) parameters = parameters_new();
        bool valid = parameters_set(parameters, "p", cases[i][0], cases[i][1], true, NULL);

        cr_assert_eq(valid, cases[i][2] != NULL, "%s", cases[i][1]);
        if (valid)
            cr_assert_str_eq(parameters_find(parameters, "p")->value, cases[i][2]);
    }
}
