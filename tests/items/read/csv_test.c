#include "tests/items/read/cases.h"

TestSuite(csv, .init = folder_up, .fini = folder_down);

Test(csv, quoting)
{
    static const Case cases[] = {
        {"", "a,b", "a,b\n\"x,y\",\"say \"\"hi\"\"\"\n,\"\"\n", "a, b\n2: x,y|say \"hi\"\n3: NULL|"},
        {"", "a,b", "a,b\n1,\"x\r\ny\"\n2,z", "a, b\n2: 1|x\r\ny\n4: 2|z"},
        {"", "a,b", "a,b\n1,\"blue\"ish\n2,z\n", "a, b\n2: rejected: text follows a closing quote*\n3: 2|z"},
        {"", "a,b", "a,b\n1,\"open\n2,z\n3,\"y\"\n",
         "a, b\n2: rejected: a quote is never closed*\n3: 2|z\n4: 3|y"},
        {"", "a,b", "a,b\n1,pipe 12\" long\n2,\"",
         "a, b\n2: 1|pipe 12\" long\n3: rejected: a quote is never*"},
        {"", "a,b", "a,b\n\"open,1\n2,z\n3,12\"\n",
         "a, b\n2: rejected: a quote is never closed*\n3: 2|z\n4: 3|12\""},
        {"", "a,b", "a,b\n1,\"x\ny,z\n\"\n2,\"x\ny\",3\n",
         "a, b\n2: 1|x\ny,z\n\n5: rejected: the record has 3 fields*"},
        {"'quote': ''", "a,b", "a,b\n\"x,y\"\n", "a, b\n2: \"x|y\""},
        {"'quote': '`'", "a,b", "a,b\n'x,''y',\"\n", "a, b\n2: x,'y|\""},
        {"'escape': '\\\\'", "a,b", "a,b\n\"x\\\",\\\\\",\"\\n\"\"\"\n", "a, b\n2: x\",\\|\\n\""},
        {"'trim': true", "a,b", "a , b\n x ,  \" y,\" \n1, \n", "a, b\n2: x| y,\n3: 1|NULL"},
    };

    assert_cases("csv", cases);
}

Test(csv, records)
{
    static const Case cases[] = {
        {"", "a,b", "\xef\xbb\xbf\"a\",b\r\n1,2\r3,4\n5,6", "a, b\n2: 1|2\n3: 3|4\n4: 5|6"},
        {"", "a,b", "a,b\n\n,\n  \n1, \n\x1a",
         "a, b\n2: filtered\n3: filtered\n4: filtered\n5: 1| \n6: filtered"},
        {"'blank_rows': 'keep'", "a,b", "a,b\n\n,\n", "a, b\n2: NULL|NULL\n3: NULL|NULL"},
        {"", "a,b", "a,b\n1\n1,2,\n#,\\.\n",
         "a, b\n2: rejected: the record has 1 field instead of 2\n"
         "3: rejected: the record has 3 fields instead of 2\n4: #|\\."},
        {"", "a,b", "a,b,,\n1,2,,\n3,4\n5,6,7,\n", "a, b\n2: 1|2\n3: 3|4\n4: rejected: field 3 has a value*"},
        {"", "a,b", "a,b\n1,2,\n3,4,\n", "a, b\n2: 1|2\n3: 3|4"},
        {"", "a,b", ",a,b\n,1,2\n", "a, b\n2: 1|2"},
        {"", "a,b", ",a,b\n0,1,2\n", "column1, a, b\n2: 0|1|2"},
        {"'comment': '#'", "a,b", "# \"one\na,b\n#two\n1,\"x\n#y\"\n", "a, b\n4: 1|x\n#y"},
        {"'null': ['NA', '-']", "a,b", "a,b\nNA,\"NA\"\n-,\n", "a, b\n2: NULL|NA\n3: NULL|"},
        {"", "a,b", "a,b\n", "a, b"},
        {"", "a,b", "", "a, b"},
    };

    assert_cases("csv", cases);
}

Test(csv, what_people_add_is_never_loaded_as_data)
{
    static const Case cases[] = {
        {"", "a,b", "a, b\nx, \"y,z\"\n,\" w\"\n", "a, b\n2: x|y,z\n3: NULL| w"},
        {"'trim': false", "a,b", "a, b\nx, y\n", "a, b\n2: x| y"},
        {"", "a,b", "a,b\nx, y\n", "a, b\n2: x| y"},
        {"", "a,b", "a, b\nx, y\nz,w\n", "a, b\n2: x| y\n3: z|w"},
        {"", "a,b",
         "a,b\nx,y\n\xef\xbb\xbf"
         "a,b\n",
         "a, b\n2: x|y\n3: rejected: the record repeats the header*"},
        {"'header': true", "a,b", "a,b\na,b\n", "a, b\n2: a|b"},
        {"", "a,b", "a,b\nx,1\nTOTAL:,1\n,\n",
         "error: in: the last line, \"TOTAL:,1\", looks like a row of totals; set \"total_row\"*"},
        {"'total_row': 'filter'", "a,b", "a,b\r\nx,1\r\nTotal,1\r\n", "a, b\n2: x|1\n3: filtered"},
        {"'total_row': 'keep'", "a,b", "a,b\nx,1\nTotal,1", "a, b\n2: x|1\n3: Total|1"},
        {"", "a,b", "a,b\nTotal,1\nTotal,oil", "a, b\n2: Total|1\n3: Total|oil"},
    };

    assert_cases("csv", cases);
}

Test(csv, delimiter_is_the_one_that_fits)
{
    static const Case cases[] = {
        {"", "a,b", "B;a\n1,5;2,5\n", "B, a\n2: 1,5|2,5"},
        {"", "a,b", "\"a\"\t\"b\"\nx,y\tz\n", "a, b\n2: x,y|z"},
        {"", "name,city", "Name, full|city\nx|y\n", "Name, full, city\n2: x|y"},
        {"", "a,b", "sep=:\na:b\n1:2\n", "a, b\n3: 1|2"},
        {"", "a,b", "\"sep=;\";\r\na;b\n1;2\n", "a, b\n3: 1|2"},
        {"", NULL, "price, net;tax\n1,5;2\n3;4\n", "price, net, tax\n2: 1,5|2\n3: 3|4"},
        {"", "renamed", "x|y\na,b|c\n", "x, y\n2: a,b|c"},
        {"", "name", "name\na;b\nc;d\n", "name\n2: a;b\n3: c;d"},
        {"'header': false", "a,b", "1,5;2,5\n3,5;4,5\n", "a, b\n1: 1,5|2,5\n2: 3,5|4,5"},
        {"'header': false", "a,b", "x;1,5\ny;2,5\n",
         "error: in: the fields could be separated by \",\" or by \";\"*"},
        {"'header': false", "a,b", "x\t1,5\n", "a, b\n1: x|1,5"},
        {"'delimiter': 'tab'", NULL, "a,b\tc\n1\t2\n", "a,b, c\n2: 1|2"},
        {"'delimiter': '::'", NULL, "", "error: read: \"delimiter\" must be one ASCII character*"},
    };

    assert_cases("csv", cases);
}

Test(csv, header_is_found_and_data_is_never_taken_for_it)
{
    static const Case cases[] = {
        {"", "a,b", "Sales, by day\n\nA,B\n1,2\n", "A, B\n4: 1|2"},
        {"", "a,b", "Sales;\nof 2026;\na;b\n1;2\n", "a, b\n4: 1|2"},
        {"", NULL, "Sales,,\nMade on,2026-01-31,\n,,\na,b,c\n1,2,3\n", "a, b, c\n5: 1|2|3"},
        {"", NULL, "Sales\na;b\n1;2\n", "a, b\n3: 1|2"},
        {"", "name,kind", "x,y\nash,name\n", "x, y\n2: ash|name"},
        {"'skip_lines': 2", "a,b", "1,\"2\n3,4\na,b\n5,6\n", "a, b\n4: 5|6"},
        {"", "a,b", "1,x\n2,y\n",
         "error: in:1: this line looks like data, not like column names; set \"header\"*"},
        {"", "a,b", "1,x\na,b\n2,y\n", "error: in:2: the header comes after lines that look like data*"},
        {"'header': true", NULL, "land,2025\nx,1\n", "land, 2025\n2: x|1"},
        {"'header': false", NULL, "x,y\n", "column1, column2\n1: x|y"},
        {"'columns': ['a', 'b']", NULL, "1,x\n", "a, b\n1: 1|x"},
        {"'columns': ['a', 'b']", NULL, "B,A\n1,x\n", "a, b\n2: x|1"},
        {"'columns': ['a', 'b']", NULL, "ash,birch\n",
         "error: in:1: this line does not name the \"columns\"*"},
        {"'columns': ['a', 'b'], 'header': true", NULL, "x,y\n1,2\n", "a, b\n2: 1|2"},
        {"'columns': ['a'], 'header': true", NULL, "x,y\n",
         "error: in has the columns *, but \"columns\" lists *"},
    };

    assert_cases("csv", cases);
}
