#include "items/source/fingerprint.h"

#include "items/source/blob.h"

#include <inttypes.h>
#include <stdalign.h>
#include <xxhash.h>

#define BLOCK_SIZE ((size_t)64 * 1024)

G_DEFINE_AUTOPTR_CLEANUP_FUNC(XXH3_state_t, XXH3_freeState)

static void digest_format(XXH128_hash_t hash, Fingerprint *into)
{
    g_snprintf(into->digest, sizeof into->digest, "%016" PRIx64 "%016" PRIx64, hash.high64, hash.low64);
}

char *source_stamp(const char *path, Error **error)
{
    g_autoptr(GPtrArray) files = blob_list(path, error);
    g_autoptr(GString) all = g_string_new(NULL);
    Fingerprint short_form;

    if (!files)
        return NULL;
    for (guint i = 0; i < files->len; i++) {
        const BlobInfo *file = files->pdata[i];

        if (strcmp(file->name, path) == 0)
            return g_strdup(file->stamp);
        g_string_append_printf(all, "%s\n%s\n", file->name, file->stamp);
    }
    digest_format(XXH3_128bits(all->str, all->len), &short_form);
    return g_strdup(short_form.digest);
}

typedef struct {
    XXH3_state_t *state;
    int64_t size;
    Fingerprint *prefix, *prefixes_end; /* those that are still ahead */
} Hasher;

/* Fills in the prefixes that end here, and gives how much can be read before the next one does. */
static size_t hasher_settle(Hasher *hasher)
{
    for (; hasher->prefix != hasher->prefixes_end; hasher->prefix++) {
        if (hasher->prefix->size > hasher->size)
            return MIN(BLOCK_SIZE, (size_t)(hasher->prefix->size - hasher->size));
        digest_format(XXH3_128bits_digest(hasher->state), hasher->prefix);
    }
    return BLOCK_SIZE;
}

static bool hasher_add(Hasher *hasher, const BlobInfo *file, const _Atomic bool *stopping, Error **error)
{
    g_autoptr(Blob) blob = blob_open(file->name, file->stamp, error);
    /* On some processors the kernel copies to any other address at a quarter of its speed. */
    alignas(64) char block[BLOCK_SIZE];

    for (int64_t offset = 0; blob;) {
        if (stopping && *stopping)
            return error_set(error, ERROR_STOPPED, "stopped while reading %s", file->name);
        ssize_t got = blob_read(blob, offset, block, hasher_settle(hasher), error);

        if (got <= 0)
            return got == 0;
        XXH3_128bits_update(hasher->state, block, (size_t)got);
        hasher->size += got;
        offset += got;
    }
    return false;
}

bool source_fingerprint(const char *path, Fingerprint *whole, Fingerprint *prefixes, size_t prefix_count,
                        const _Atomic bool *stopping, Error **error)
{
    g_autoptr(GPtrArray) files = blob_list(path, error);
    g_autoptr(XXH3_state_t) state = XXH3_createState();
    Hasher hasher = {state, 0, prefixes, prefix_count ? prefixes + prefix_count : prefixes};

    if (!files)
        return false;
    XXH3_128bits_reset(state);
    for (size_t i = 0; i < prefix_count; i++)
        prefixes[i].digest[0] = '\0';
    for (guint i = 0; i < files->len; i++) {
        if (!hasher_add(&hasher, files->pdata[i], stopping, error))
            return false;
    }
    whole->size = hasher.size;
    digest_format(XXH3_128bits_digest(state), whole);
    return true;
}
