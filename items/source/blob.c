#include "items/source/blob.h"

#include "core/path.h"
#include "items/source/source_type.h"

static const SourceType *const URL_SOURCES[] = {&s3_source};

struct Blob {
    const SourceType *type;
    void *state;
    int64_t until;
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

Blob *blob_open(const char *name, const char *stamp, Error **error)
{
    const SourceType *type = type_of(name, error);
    Blob opened = {type, type ? type->open(name, stamp, error) : NULL};
    g_autoptr(Blob) blob = opened.state ? g_rc_box_dup(sizeof opened, &opened) : NULL;

    return blob && blob_check(blob, error) ? g_steal_pointer(&blob) : NULL;
}

Blob *blob_share(Blob *blob)
{
    return g_rc_box_acquire(blob);
}

static void close_state(void *data)
{
    const Blob *blob = data;

    blob->type->close(blob->state);
}

void blob_close(Blob *blob)
{
    g_rc_box_release_full(blob, close_state);
}

void blob_expect(Blob *blob, int64_t until)
{
    blob->until = until;
}

ssize_t blob_read(Blob *blob, int64_t offset, void *into, size_t size, Error **error)
{
    return blob->type->read(blob->state, offset, into, size, blob->until, error);
}

bool blob_check(Blob *blob, Error **error)
{
    return !blob->type->check || blob->type->check(blob->state, error);
}
