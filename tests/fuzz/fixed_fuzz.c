#include "tests/fuzz/fuzz.h"

static const char *const SETTINGS[] = {
    "{'type': 'fixed', 'columns': [{'name': 'a', 'width': 2}, {'name': 'b', 'width': 3}]}",
    "{'type': 'fixed', 'columns': [{'name': 'a', 'width': 2}, {'name': 'b', 'width': 3}], 'unit': 'bytes', "
    "'record_length': 5}",
    "{'type': 'fixed', 'columns': [{'name': 'a', 'width': 2}, {'name': 'b', 'width': 3}], 'record_length': "
    "6, 'short_lines': 'pad'}",
    "{'type': 'fixed', 'columns': [{'name': 'a', 'width': 2}, {'name': 'b', 'width': 3}], 'unit': 'bytes', "
    "'encoding': 'SJIS', 'record_length': 5}",
    "{'type': 'fixed', 'layouts': [{'prefix': 'A', 'columns': [{'name': 'a', 'width': 2}, {'name': 'b', "
    "'width': 3}]}, {'prefix': 'B'}]}",
    "{'type': 'fixed', 'columns': [{'name': 'a', 'width': 2}, {'name': 'b', 'width': 3}], 'control': "
    "{'trailer': {'prefix': 'T', 'columns': [{'name': 's', 'from': 2, 'to': 5}], 'sums': {'s': {'of': "
    "'b'}}}}}",
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_reader(SETTINGS, G_N_ELEMENTS(SETTINGS), data, size);
    return 0;
}
