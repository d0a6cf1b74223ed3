/* What libFuzzer calls, and what the targets share. */
#pragma once

#include <glib.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Reads `data` as a file twice, and aborts unless both give the same rows and rejects: once whole, and once
 * with partitions, small chunks and restarts. Its first byte picks one of `settings`, and its second the way
 * to read. */
void fuzz_reader(const char *const *settings, size_t count, const uint8_t *data, size_t size);
