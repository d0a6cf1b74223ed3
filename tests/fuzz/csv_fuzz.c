#include "tests/fuzz/fuzz.h"

static const char *const SETTINGS[] = {
    "{'type': 'csv'}",
    "{'type': 'csv', 'header': false, 'blank_rows': 'keep'}",
    "{'type': 'csv', 'escape': '\\\\', 'null': 'N', 'total_row': 'filter'}",
    "{'type': 'csv', 'trim': true, 'comment': '##'}",
    "{'type': 'csv', 'columns': ['a', 'b'], 'skip_lines': 1}",
    "{'type': 'csv', 'quote': '', 'encoding': 'latin1'}",
    "{'type': 'csv', 'encoding': 'UTF-16'}",
    ("{'type': 'csv', 'control': {'header': {'prefix': 'H', 'columns': 'h'}, 'trailer': {'prefix': 'T', "
     "'columns': ['t', 'n', 's'], 'count': 'n', 'sums': {'s': {'of': 'a'}}}}}"),
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_reader(SETTINGS, G_N_ELEMENTS(SETTINGS), data, size);
    return 0;
}
