#include "tests/fuzz/fuzz.h"

static const char *const SETTINGS[] = {
    "{'type': 'jsonl'}",
    "{'type': 'json'}",
    "{'type': 'jsonl', 'columns': ['a', 'b']}",
    "{'type': 'json', 'columns': 'a', 'other_keys': 'ignore'}",
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_reader(SETTINGS, G_N_ELEMENTS(SETTINGS), data, size);
    return 0;
}
