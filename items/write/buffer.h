/* Filling a GString through a pointer, for formatters that know how much they may need. */
#pragma once

#include <glib.h>

/* Where up to `size` more bytes can be written. */
static inline char *buffer_reserve(GString *buffer, size_t size)
{
    size_t len = buffer->len;

    if (G_UNLIKELY(len + size >= buffer->allocated_len)) {
        g_string_set_size(buffer, len + size);
        buffer->len = len;
    }
    return buffer->str + len;
}

/* Takes in what was written, up to `end`. */
static inline void buffer_commit(GString *buffer, char *end)
{
    *end = '\0';
    buffer->len = (size_t)(end - buffer->str);
}
