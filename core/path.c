#include "core/path.h"

#include <glob.h>
#include <stdlib.h>

/* More links than the kernel follows. */
#define MOST_LINKS 64

bool path_is_url(const char *path)
{
    return g_str_has_prefix(path + strspn(path, G_CSET_a_2_z G_CSET_DIGITS), "://");
}

bool name_check_no_password(const char *name, Error **error)
{
    return !g_regex_match_simple("^\\w+://[^/]*:.*@|(^|\\s)password\\s*=", name, G_REGEX_RAW, 0) ||
           error_set(error, ERROR_USAGE,
                     "a table's name or a path is stored and shown, so it must hold no password; give the "
                     "database with --db or TRANCHE_DB, and a store's keys in the AWS_ variables");
}

bool url_has_dots(const char *url)
{
    return g_regex_match_simple("[/\\\\]\\s*\\.\\.?\\s*([/\\\\]|\\z)", url, G_REGEX_RAW, 0);
}

/* `path` is absolute. What does not exist yet may be made later, also by way of a link that now leads
 * nowhere. */
static char *follow(const char *path, int *links_left)
{
    char *real = realpath(path, NULL);

    if (real)
        return real;
    g_autofree char *parent = g_path_get_dirname(path);
    g_autofree char *name = g_str_has_suffix(path, "/") ? g_strdup(".") : g_path_get_basename(path);
    g_autofree char *real_parent = follow(parent, links_left);
    g_autofree char *joined = g_canonicalize_filename(name, real_parent);
    g_autofree char *target = g_file_read_link(joined, NULL);

    if (!target || --*links_left < 0)
        return g_steal_pointer(&joined);
    g_autofree char *linked_from = g_path_get_dirname(joined);
    g_autofree char *linked = g_build_filename(g_path_is_absolute(target) ? "" : linked_from, target, NULL);

    return follow(linked, links_left);
}

char *path_resolve(const char *path, const char *folder)
{
    g_autofree char *absolute = g_build_filename(g_path_is_absolute(path) ? "" : folder, path, NULL);
    int links_left = MOST_LINKS;

    if (path_is_url(path))
        return g_strdup(path);
    g_autofree char *real = follow(absolute, &links_left);

    /* A closing slash says that a folder is meant. */
    return g_strconcat(real, g_str_has_suffix(path, "/") && !g_str_has_suffix(real, "/") ? "/" : "", NULL);
}

char *path_locate(const char *path, const char *folder)
{
    g_autofree char *parent = g_path_get_dirname(path);
    g_autofree char *name = g_path_get_basename(path);

    if (path_is_url(path) || g_str_has_suffix(path, "/") || strcmp(name, ".") == 0 || strcmp(name, "..") == 0)
        return path_resolve(path, folder);
    g_autofree char *real_parent = path_resolve(parent, folder);

    return g_build_filename(real_parent, name, NULL);
}

static bool has_prefix(const char *path, const char *folder)
{
    size_t len = strlen(folder);

    return strncmp(path, folder, len) == 0 &&
           (g_str_has_suffix(folder, "/") || path[len] == '/' || !path[len]);
}

bool path_is_under(const char *path, const char *folder)
{
    g_autofree char *resolved = path_resolve(path, "/");
    bool under = has_prefix(path, folder) && has_prefix(resolved, folder);
    glob_t matches;

    if (path_is_url(path))
        return under && !url_has_dots(path);
    if (!under || glob(path, GLOB_NOSORT, NULL, &matches) != 0)
        return under;
    for (size_t i = 0; under && i < matches.gl_pathc; i++) {
        g_autofree char *real = path_resolve(matches.gl_pathv[i], "/");

        under = has_prefix(real, folder);
    }
    globfree(&matches);
    return under;
}
