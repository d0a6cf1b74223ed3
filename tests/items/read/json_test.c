#include "tests/items/read/cases.h"

TestSuite(json_reader, .init = folder_up, .fini = folder_down);

Test(json_reader, values_keep_every_digit_and_character)
{
    static const Case cases[] = {
        {"", "a,b", "{\"a\":12345678901234567.890,\"b\":1e400}\n{\"b\" : true}\n{\"a\":null,\"b\":\"\"}\n{}",
         "a, b\n1: 12345678901234567.890|1e400\n2: NULL|true\n3: NULL|\n4: NULL|NULL"},
        {"", "a,b", "{\"a\":\"x\\\"\\u00e9\\ud83c\\udf33\",\"b\": {\"a\":[1.50, \"\\n\"]} }",
         "a, b\n1: x\"é🌳|{\"a\":[1.50, \"\\n\"]}"},
        {"", "a:json,b", "{\"a\":\"x\\\"\",\"b\":\"\\\\u0000\"}\n{\"a\":null}\n{\"a\":[]}",
         "a, b\n1: \"x\\\"\"|\\u0000\n2: NULL|NULL\n3: []|NULL"},
        {"", NULL, "{\"gr\\u00f6\":1}\n{\"grö\":2}\n{\"_id\":3,\"id\":4}",
         "grö, _id, id\n1: 1|NULL|NULL\n2: 2|NULL|NULL\n3: NULL|3|4"},
    };

    assert_cases("jsonl", cases);
}

Test(json_reader, a_bad_line_costs_that_line)
{
    static const Case cases[] = {
        {"", "a", "{\"a\":\"x\n{\"b\":1,}\n{\"a\":1} {\"a\":2}\n[1]\n{\"a\":1,\"a\":2}\n{\"a\":3}",
         "a\n1: rejected: not valid JSON: the object is cut short\n2: rejected: the key \"b\" has no field*\n"
         "3: rejected: not valid JSON: text follows the object\n4: rejected: the record is not a JSON "
         "object\n"
         "5: rejected: the key \"a\" appears twice\n6: 3"},
        {"", "a", "{\"a\":\"\\u0000\"}\n{\"a\":[\"\\ud800x\"]}\n{\"a\":\"\\udc00\"}\n{\"a\":01}\n{\"a\":1}",
         "a\n1: rejected: the record holds \\u0000*\n2: rejected: *surrogate*\n3: rejected: *surrogate*\n"
         "4: rejected: not valid JSON at byte 6, near `{\"a\":01}`: *\n5: 1"},
        {"", "a", "\xef\xbb\xbf{\"a\":1}\r\n\r\n\xef\xbb\xbf {\"a\":2} \r\n", "a\n1: 1\n2: filtered\n3: 2"},
        {"'columns': 'first_name'", NULL, "{\"firstName\":1}\n{\"b\":2}",
         "first_name\n1: 1\n2: rejected: the key \"b\" has no field*"},
        {"'columns': 'a', 'other_keys': 'ignore'", NULL, "{\"b\":{\"a\":2},\"a\":1}", "a\n1: 1"},
    };

    assert_cases("jsonl", cases);
}

Test(json_reader, a_late_key_is_loaded_or_rejected_but_never_dropped)
{
    g_autoptr(GString) text = g_string_new(NULL);

    for (int i = 0; i < 3000; i++)
        g_string_append(text, "{\"a\":1}\n");
    given_file("in", g_string_append(text, "{\"a\":2,\"late\":3}\n")->str);

    assert_contains(transcript("jsonl", "in", "", (Way){"a,late"}), "\n3001: 2|3");
    assert_contains(transcript("jsonl", "in", "", (Way){0}), "\n3001: 2|3");
    assert_contains(transcript("jsonl", "in", "", (Way){"a"}),
                    "\n3001: rejected: the key \"late\" has no field");
}

Test(json_reader, depth_has_a_limit)
{
    g_autofree char *open = g_strnfill(100000, '[');
    g_autofree char *close = g_strnfill(100000, ']');

    given_file("in", text_of("{\"a\":1}\n{\"a\":%s%s}\n", open, close));
    assert_transcript(transcript("jsonl", "in", "", (Way){0}),
                      "a\n1: 1\n2: rejected: the record is nested deeper than the limit of 512");
}

Test(json_reader, arrays_and_objects_over_several_lines)
{
    static const Case cases[] = {
        {"", "a", " [ {\"a\":\"]\\\\\"},\r\n {\n\"a\":[1,\n2]}, 7,{\"a\":3}\n]\n",
         "a\n1: ]\\\n2: [1,\n2]\n4: rejected: *not a JSON object\n4: 3"},
        {"", "a", "[ ]\n", "a"},
        {"", "a", "{\n \"a\": 1\n}\n{\n \"a\": 2\n}\n", "a\n1: 1\n4: 2"},
        {"", "a", "{\"a\":1}\n{\"a\":2}\n", "a\n1: 1\n2: 2"},
        {"", "a", "[{\"a\":1},\n", "error: in:1: not valid JSON: the file ends *"},
        {"", "a", "[{\"a\":1},\n{\"a\":2}", "error: in:2: not valid JSON: the file ends *"},
        {"", "a", "[{\"a\":1}\n{\"a\":2}]",
         "error: in:1: not valid JSON: a comma or ] must follow this record"},
        {"", "a", "[{\"a\":1},]", "error: in:1: not valid JSON: a value is missing here"},
        {"", "a", "[{\"a\":1}]\n[{\"a\":2}]", "error: in:1: not valid JSON: text follows the array*"},
    };

    assert_cases("json", cases);
    assert_cases("jsonl", cases);
}
