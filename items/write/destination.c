/* Hands each call to the store that the path names. */
#include "core/path.h"
#include "items/write/store.h"

#include <inttypes.h>

struct Part {
    const Store *store;
    void *self;
};

static const Store *store_of(const char *path)
{
    return path_is_url(path) ? &s3_store : &disk_store;
}

char *staged_path(Destination destination, const char *name)
{
    const char *slash = strrchr(destination.path, '/');
    g_autofree char *identity = g_strconcat(destination.load_id, destination.path, NULL);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_MD5, identity, -1);

    return g_strdup_printf("%.*s.tranche-%s%s%s", slash ? (int)(slash + 1 - destination.path) : 0,
                           destination.path, digest, name ? "/" : "", name ? name : "");
}

bool destination_prepare(Destination destination, Error **error)
{
    return store_of(destination.path)->prepare(destination, error);
}

Part *part_open(Destination destination, const char *name, Error **error)
{
    const Store *store = store_of(destination.path);
    const Part part = {store, store->open(destination, name, error)};

    return part.self ? g_memdup2(&part, sizeof part) : NULL;
}

bool part_append(Part *part, const void *bytes, size_t size, Error **error)
{
    return part->store->append(part->self, bytes, size, error);
}

bool part_sync(Part *part, Error **error)
{
    return part->store->sync(part->self, error);
}

void part_close(Part *part)
{
    part->store->close(part->self);
    g_free(part);
}

bool destination_publish(Destination destination, const Piece *pieces, size_t count, Error **error)
{
    g_autoptr(GString) list = g_string_new(destination.load_id);

    for (size_t i = 0; i < count; i++)
        g_string_append_printf(list, " %s:%" PRId64, pieces[i].part ? pieces[i].part : "", pieces[i].size);
    g_autofree char *name = g_compute_checksum_for_string(G_CHECKSUM_MD5, list->str, -1);

    return store_of(destination.path)->publish(destination, name, pieces, count, error);
}

bool destination_mark(const char *path, Error **error)
{
    return store_of(path)->mark(path, error);
}

bool destination_discard(Destination destination, Error **error)
{
    return store_of(destination.path)->discard(destination, error);
}
