#include "worker/triggers/aside.h"

#include "items/source/stamp.h"
#include "items/write/disk.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#define ID_PREFIX "directory/"

struct Aside {
    char *inbox, *folder;
    GHashTable *recorded; /* tickets */
};

static GHashTable *new_set(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

Aside *aside_new(const char *inbox, const char *job)
{
    Aside *aside = g_new(Aside, 1);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_MD5, job, -1);
    g_autofree char *name = g_strdup_printf("%.40s-%.8s", job, digest);

    g_strcanon(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-", '_');
    *aside = (Aside){g_strdup(inbox), g_build_filename(inbox, ".tranche", name, NULL), new_set()};
    return aside;
}

void aside_free(Aside *aside)
{
    g_hash_table_unref(aside->recorded);
    g_free(aside->inbox);
    g_free(aside->folder);
    g_free(aside);
}

bool move_file(const char *from, const char *to, Error **error)
{
    int result = renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE);

    /* NFS has no such flag. */
    if (result != 0 && errno == EINVAL && !disk_exists(to))
        result = rename(from, to);
    if (result == 0)
        return disk_sync_name(to, error) && disk_sync_name(from, error);
    if (errno == EXDEV)
        return error_set(error, ERROR_FAILED,
                         "%s: cannot be renamed to %s; choose a folder on its file system", from, to);
    return error_set(error, errno == ENOENT || errno == EEXIST ? ERROR_NOT_FOUND : ERROR_FAILED,
                     "%s: cannot move it to %s: %s", from, to, g_strerror(errno));
}

static bool is_unchanged(const InboxFile *file)
{
    g_autofree char *stamp = source_stamp(file->path, NULL);

    return g_strcmp0(stamp, file->stamp) == 0;
}

bool aside_take(const Aside *aside, const InboxFile *file, Error **error)
{
    g_autofree char *facts = g_strjoin("\n", aside->folder, file->path, file->stamp, NULL);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_MD5, facts, -1);
    g_autofree char *folder =
        g_strdup_printf("%s/%017" PRId64 "-%.24s", aside->folder, MAX(file->modified_us, 0), digest);
    g_autofree char *location = g_strconcat(folder, strrchr(file->path, '/'), NULL);
    g_autoptr(Error) cause = NULL;

    if (!is_unchanged(file))
        return true;
    /* The last look comes after the folder is made. Whoever is held up after it finds the folder in use or
     * gone, and so cannot take the next upload of that name. */
    if (disk_make_folder(folder, &cause) && is_unchanged(file) && move_file(file->path, location, &cause))
        return true;
    rmdir(folder);
    return !cause || !is_unchanged(file) || error_pass(error, &cause);
}

static int by_text(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static json_t *describe(const Aside *aside, const char *ticket)
{
    g_autofree char *folder = g_build_filename(aside->folder, ticket, NULL);
    g_autoptr(GDir) names = g_dir_open(folder, 0, NULL);
    const char *name = names ? g_dir_read_name(names) : NULL;

    /* Packing fails for a name that is not UTF-8, which no worker has put there. */
    return name ? json_pack("{ss+ ss++ ss++}", "id", ID_PREFIX, ticket, "path", aside->inbox, "/", name,
                            "location", folder, "/", name)
                : NULL;
}

json_t *aside_unrecorded(Aside *aside)
{
    g_autoptr(GHashTable) before = aside->recorded;
    g_autoptr(GPtrArray) tickets = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) names = g_dir_open(aside->folder, 0, NULL);
    g_autoptr(json_t) newest_first = json_array();
    json_t *files = json_array();

    aside->recorded = new_set();
    for (const char *ticket; names && (ticket = g_dir_read_name(names));) {
        if (g_hash_table_contains(before, ticket))
            g_hash_table_add(aside->recorded, g_strdup(ticket));
        else
            g_ptr_array_add(tickets, g_strdup(ticket));
    }
    g_ptr_array_sort(tickets, by_text);
    /* Against the order in which another worker may be filling them, so as to see no gap. */
    for (guint i = tickets->len; i-- > 0;)
        json_array_append_new(newest_first, describe(aside, tickets->pdata[i]));
    for (size_t i = json_array_size(newest_first); i-- > 0;)
        json_array_append(files, json_array_get(newest_first, i));
    return files;
}

void aside_recorded(Aside *aside, const json_t *files)
{
    size_t index;
    json_t *file;

    json_array_foreach (files, index, file)
        g_hash_table_add(aside->recorded, g_strdup(context_string(file, "id") + strlen(ID_PREFIX)));
}

void aside_tidy(const Aside *aside, const char *location)
{
    g_autofree char *folder = g_path_get_dirname(location);

    if (g_str_has_prefix(folder, aside->folder))
        rmdir(folder);
}
