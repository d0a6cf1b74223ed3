#include "items/source/blob.h"

#include "core/path.h"
#include "items/source/source_type.h"

/* Enough for the records that a writer is shown before a load. */
#define CACHE_BYTES ((size_t)5 << 20)
#define CACHE_BLOCK_BYTES ((size_t)64 << 10)

static const SourceType *const URL_SOURCES[] = {&s3_source};

struct BlobCache {
    GHashTable *starts; /* a GByteArray for each stamp and name */
    size_t size;
};

struct Blob {
    const SourceType *type;
    void *state;
    int64_t until;
    BlobCache *cache;  /* or NULL */
    GByteArray *start; /* this blob's share of it */
};

static const SourceType *type_of(const char *path, Error **error)
{
    if (!path_is_url(path))
        return &disk_source;
    for (size_t i = 0; i < G_N_ELEMENTS(URL_SOURCES); i++) {
        if (g_str_has_prefix(path, URL_SOURCES[i]->scheme))
            return URL_SOURCES[i];
    }
    error_raise(error, ERROR_USAGE, "%s: write a file's path, or s3://BUCKET/KEY", path);
    return NULL;
}

static void info_free(void *data)
{
    BlobInfo *info = data;

    g_free(info->name);
    g_free(info->stamp);
    g_free(info);
}

GPtrArray *blob_list_new(void)
{
    return g_ptr_array_new_with_free_func(info_free);
}

void blob_list_add(GPtrArray *list, const char *name, const char *stamp, int64_t size)
{
    g_ptr_array_add(list, g_memdup2(&(BlobInfo){g_strdup(name), g_strdup(stamp), size}, sizeof(BlobInfo)));
}

static int by_name(const void *a, const void *b)
{
    return strcmp((*(BlobInfo *const *)a)->name, (*(BlobInfo *const *)b)->name);
}

GPtrArray *blob_list(const char *path, Error **error)
{
    const SourceType *type = type_of(path, error);
    g_autoptr(GPtrArray) list = blob_list_new();

    if (!type || !type->list(list, path, error))
        return NULL;
    g_ptr_array_sort(list, by_name);
    return g_steal_pointer(&list);
}

BlobCache *blob_cache_new(void)
{
    BlobCache *cache = g_rc_box_new0(BlobCache);

    cache->starts =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_byte_array_unref);
    return cache;
}

static void cache_clear(void *cache)
{
    g_hash_table_unref(((BlobCache *)cache)->starts);
}

void blob_cache_release(BlobCache *cache)
{
    g_rc_box_release_full(cache, cache_clear);
}

static void join_cache(Blob *blob, const char *name, const char *stamp, BlobCache *cache)
{
    g_autofree char *key = g_strconcat(stamp, "\n", name, NULL);

    blob->cache = g_rc_box_acquire(cache);
    blob->start = g_hash_table_lookup(cache->starts, key);
    if (!blob->start && cache->size < CACHE_BYTES) {
        blob->start = g_byte_array_new();
        g_hash_table_insert(cache->starts, g_steal_pointer(&key), blob->start);
    }
}

Blob *blob_open_cached(const char *name, const char *stamp, BlobCache *cache, Error **error)
{
    const SourceType *type = type_of(name, error);
    Blob opened = {type, type ? type->open(name, stamp, error) : NULL};

    if (!opened.state)
        return NULL;
    g_autoptr(Blob) blob = g_rc_box_dup(sizeof opened, &opened);

    if (cache && type->remote)
        join_cache(blob, name, stamp, cache);
    return blob_check(blob, error) ? g_steal_pointer(&blob) : NULL;
}

Blob *blob_open(const char *name, const char *stamp, Error **error)
{
    return blob_open_cached(name, stamp, NULL, error);
}

Blob *blob_share(Blob *blob)
{
    return g_rc_box_acquire(blob);
}

static void close_state(void *data)
{
    const Blob *blob = data;

    blob->type->close(blob->state);
    if (blob->cache)
        blob_cache_release(blob->cache);
}

void blob_close(Blob *blob)
{
    g_rc_box_release_full(blob, close_state);
}

void blob_expect(Blob *blob, int64_t until)
{
    blob->until = until;
}

static bool cache_block(Blob *blob, Error **error)
{
    guint8 block[CACHE_BLOCK_BYTES];
    ssize_t got = blob->type->read(blob->state, blob->start->len, block, sizeof block, blob->until, error);

    if (got < 0)
        return false;
    g_byte_array_append(blob->start, block, (guint)got);
    blob->cache->size += (size_t)got;
    return true;
}

ssize_t blob_read(Blob *blob, int64_t offset, void *into, size_t size, Error **error)
{
    const GByteArray *start = blob->start;

    if (start && offset == start->len && blob->cache->size < CACHE_BYTES && !cache_block(blob, error))
        return -1;
    if (!start || offset >= start->len)
        return blob->type->read(blob->state, offset, into, size, blob->until, error);
    size = MIN(size, (size_t)(start->len - offset));
    memcpy(into, start->data + offset, size);
    return (ssize_t)size;
}

bool blob_check(Blob *blob, Error **error)
{
    return !blob->type->check || blob->type->check(blob->state, error);
}
