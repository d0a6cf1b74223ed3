/* Writes an object of any size, which appears when it is whole. */
#pragma once

#include "core/error.h"

#include <stdint.h>

typedef struct Upload Upload;

/* The object gets `size` bytes, and is labelled with `label`. A multipart upload leaves a note at a path that
 * starts with `notes`, for upload_abort. Borrows its arguments. */
Upload *upload_new(const char *path, int64_t size, const char *label, const char *notes);
void upload_free(Upload *upload);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Upload, upload_free)

bool upload_append(Upload *upload, const char *bytes, size_t size, Error **error);
bool upload_finish(Upload *upload, Error **error);

/* Whether the object is there already, with this upload's label. */
bool upload_has_arrived(const Upload *upload, bool *arrived, Error **error);

/* Frees what the server holds of the upload to `path` that left this note, unless it was finished. */
bool upload_abort(const char *path, const char *note, Error **error);
