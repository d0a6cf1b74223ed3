#include "tests/items/read/cases.h"

#define TWO "'columns': [{'name': 'a', 'width': 3}, {'name': 'b', 'from': 4, 'to': 5}]"

TestSuite(fixed_reader, .init = folder_up, .fini = folder_down);

Test(fixed_reader, widths_in_characters_or_bytes)
{
    static const Case cases[] = {
        {TWO, NULL, "ash 1\r\n\r\n   22  \nöä 33", "a, b\n1: ash|1\n2: filtered\n3: NULL|22\n4: öä|33"},
        {TWO ", 'trim': false", NULL, " a  1", "a, b\n1:  a | 1"},
        {TWO ", 'unit': 'bytes'", NULL, "öx12\nxxö2\n",
         "a, b\n1: öx|12\n2: rejected: its edge lies inside a character*"},
        {TWO ", 'unit': 'bytes', 'encoding': 'latin1'", NULL, "\xf6\xe4x12\n", "a, b\n1: öäx|12"},
        {TWO ", 'unit': 'bytes', 'encoding': 'SJIS'", NULL, "\x96\xd8x12\n", "a, b\n1: 木x|12"},
        {"'columns': [{'name': 'b', 'from': 3, 'width': 2}, {'name': 'a', 'from': 1, 'to': 3}, {'to': 6}]",
         NULL, "abcdef", "b, a\n1: cd|abc"},
    };

    assert_cases("fixed", cases);
}

Test(fixed_reader, lines_of_another_length_are_never_shifted_or_padded_unasked)
{
    static const Case cases[] = {
        {TWO, NULL, "ash1\nbirch12\n",
         "a, b\n1: rejected: the record is 4 long instead of 5*\n2: rejected: text follows the last column*"},
        {TWO ", 'short_lines': 'pad'", NULL, "ash1\nel\n", "a, b\n1: ash|1\n2: el|NULL"},
        {TWO ", 'record_length': 6", NULL, "ash 1 ölm22 fir33 \n", "a, b\n1: ash|1\n2: ölm|22\n3: fir|33"},
        {TWO ", 'record_length': 5", NULL, "ash 1elm", "a, b\n1: ash|1\n2: rejected: the record is 3 long*"},
    };

    assert_cases("fixed", cases);
}

Test(fixed_reader, layouts_go_by_the_longest_prefix)
{
    static const Case cases[] = {
        {"'layouts': [{'prefix': 'A', 'columns': [{'name': 'kind', 'width': 1}, {'name': 'a', 'width': 2}]},"
         "{'prefix': 'AB', 'columns': [{'name': 'kind', 'width': 2}, {'name': 'b', 'width': 1}]}, {'prefix': "
         "'#'}]",
         NULL, "A12\nAB3\n# note\nC45\n",
         "kind, a, b\n1: A|12|NULL\n2: AB|NULL|3\n3: filtered\n4: rejected: *none of the prefixes*"},
    };

    assert_cases("fixed", cases);
}

Test(fixed_reader, wrong_layouts_are_refused)
{
    static const Case cases[] = {
        {"", NULL, "", "error: read: give \"columns\" or \"layouts\"*"},
        {"'columns': [{'name': 'a', 'from': 3, 'to': 2}]", NULL, "",
         "error: read: columns[0]: give a \"width\" or a \"to\"*"},
        {"'columns': [{'name': 'a', 'width': 1}, {'name': 'A', 'width': 1}]", NULL, "",
         "error: read: two columns *"},
        {TWO ", 'record_length': 4", NULL, "", "error: read: a column ends at 5, past \"record_length\""},
    };

    assert_cases("fixed", cases);
}
