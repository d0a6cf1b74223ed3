#include "items/source/stamp.h"

#include <inttypes.h>
#include <xxhash.h>

char *source_stamp_of(const char *path, const GPtrArray *files)
{
    g_autoptr(GString) all = g_string_new(NULL);

    for (guint i = 0; i < files->len; i++) {
        const BlobInfo *file = files->pdata[i];

        if (strcmp(file->name, path) == 0)
            return g_strdup(file->stamp);
        g_string_append_printf(all, "%s\n%s\n", file->name, file->stamp);
    }
    XXH128_hash_t hash = XXH3_128bits(all->str, all->len);

    return g_strdup_printf("%016" PRIx64 "%016" PRIx64, hash.high64, hash.low64);
}

char *source_stamp(const char *path, Error **error)
{
    g_autoptr(GPtrArray) files = blob_list(path, error);

    return files ? source_stamp_of(path, files) : NULL;
}
