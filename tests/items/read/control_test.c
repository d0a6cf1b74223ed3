#include "tests/items/read/cases.h"

#define FEED                                                                                                 \
    "'control': {'header': {'prefix': 'HDR', 'columns': ['tag', 'day']}, 'trailer': {'prefix': 'TRL', "      \
    "'columns': ['tag', 'rows', 'total'], 'count': 'rows', 'sums': {'total': {'of': 'amount'}}}}"
#define START "HDR,2026-01-31\nname,amount\n"

TestSuite(control, .init = folder_up, .fini = folder_down);

Test(control, a_feed_that_adds_up_is_read_without_its_control_records)
{
    static const Case cases[] = {
        {FEED, "name,amount", START "TRL,0.1\nb,0.20\n\nc,\nTRL,003,0.3\n\n",
         "name, amount\n3: TRL|0.1\n4: b|0.20\n5: filtered\n6: c|NULL"},
        {FEED, "name,amount", START "a,12345678901234567.89\nb,-0.9\nTRL,2,12345678901234566.99",
         "name, amount\n3: a|*\n4: b|*"},
        {FEED, "name,amount", START "TRL,0,0\n", "name, amount"},
        {FEED ", 'header': false", "name,amount", "\"HDR\";x\na;1.000,5\n\"TRL\";1;1000,50\n",
         "name, amount\n2: a|1.000,5"},
    };

    assert_cases("csv", cases);
}

Test(control, a_feed_that_does_not_is_refused_whole)
{
    static const Case cases[] = {
        {FEED, "name,amount", START "a,1\n",
         "error: in: the last record is not the trailer, which starts with \"TRL\"*"},
        {FEED, "name,amount", START "a,1\nTRL,2,1\n",
         "error: in:4: the trailer's \"rows\" is 2, but the records give 1;*"},
        {FEED, "name,amount", START "a,-0.05\nTRL,1,0\n",
         "error: in:4: the trailer's \"total\" is 0, but the records give -0.05;*"},
        {FEED, "name,amount", START "a,x\nTRL,1,0\n",
         "error: in:3: the trailer's sums cannot be checked: \"x\" in \"amount\"*"},
        {FEED, "name,amount", START "a\nTRL,1,0\n",
         "error: in:3: the trailer's sums cannot be checked: the record has 1 field*"},
        {FEED, "name,amount", START "a,1\nTRL,1",
         "error: in:4: the control record does not fit its \"columns\""},
        {FEED, "name,amount", "name,amount\nTRL,0,0\n",
         "error: in:1: the header record, which starts with \"HDR\", is missing"},
        {FEED, "name,amount", "", "error: in:1: the header record*"},
    };

    assert_cases("csv", cases);
}

Test(control, fixed_width_feeds_have_them_too)
{
    static const char settings[] = "'columns': [{'name': 'n', 'width': 3}], 'record_length': 3, 'control': "
                                   "{'header': {'prefix': 'H'}, 'trailer': "
                                   "{'prefix': 'T', 'columns': [{'name': 'rows', 'from': 2, 'to': 3}], "
                                   "'count': 'rows', 'counts': 'all'}}";
    static const Case cases[] = {
        {settings, NULL, "H  001002T04", "n\n2: 001\n3: 002"},
        {settings, NULL, "H  001T04", "error: in:3: the trailer's \"rows\" is 04, but the records give 3;*"},
    };

    assert_cases("fixed", cases);
}
