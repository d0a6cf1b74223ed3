/* Compresses as a file's name says: gzip for .gz, zstd for .zst. The output is a series of frames, each
 * complete in itself, so parts can be cut at a checkpoint and joined without being unpacked. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct Packer Packer;

/* NULL for a name that asks for no compression. */
Packer *packer_new(const char *path);
void packer_free(Packer *packer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Packer, packer_free)

/* Replaces `text` by as much as is ready of the compressed frame; with `end`, by all the rest of it. */
void packer_pack(Packer *packer, GString *text, bool end);
