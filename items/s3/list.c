/* Finds objects, and stamps them. */
#include "items/s3/address.h"
#include "items/s3/client.h"
#include "items/s3/objects.h"
#include "items/s3/xml.h"
#include "items/source/source_type.h"

#include <fnmatch.h>

#define WILDCARDS "*?["

static bool add(GPtrArray *list, const char *path, const char *size, const char *etag, const char *version,
                Error **error)
{
    if (!size || !etag || !*etag)
        return error_set(error, ERROR_FAILED,
                         "%s: the server gives no size or no ETag; is it an object store?", path);
    g_autofree char *stamp = g_strjoin(" ", size, etag, version, NULL);

    blob_list_add(list, path, stamp, g_ascii_strtoll(size, NULL, 10));
    return true;
}

bool s3_add_object(GPtrArray *list, const char *path, Error **error)
{
    g_auto(HttpReply) reply = {0};

    return s3_send(&(S3Request){"HEAD", path}, &reply, error) &&
           add(list, path, context_string(reply.headers, "content-length"),
               context_string(reply.headers, "etag"), context_string(reply.headers, "x-amz-version-id"),
               error);
}

static json_t *fetch_page(const char *bucket, const char *prefix, bool deep, const char *token, Error **error)
{
    g_autoptr(GString) query = g_string_new(NULL);
    g_auto(HttpReply) reply = {0};

    if (token)
        g_string_append_c(
            g_string_append_uri_escaped(g_string_append(query, "continuation-token="), token, NULL, FALSE),
            '&');
    g_string_append_printf(query, "%sencoding-type=url&list-type=2&prefix=", deep ? "" : "delimiter=%2F&");
    g_string_append_uri_escaped(query, prefix, NULL, FALSE);
    if (!s3_send(&(S3Request){"GET", bucket, true, query->str}, &reply, error))
        return NULL;
    g_autoptr(json_t) page = xml_flatten(reply.body);
    const char *truncated = xml_text(page, "IsTruncated", 0);

    if (truncated && (strcmp(truncated, "false") == 0 || xml_text(page, "NextContinuationToken", 0)))
        return g_steal_pointer(&page);
    error_raise(error, ERROR_FAILED, "%s: the server's answer is no whole listing; is it an object store?",
                bucket);
    return NULL;
}

static bool add_page(GPtrArray *list, const char *bucket, const json_t *page, const char *pattern,
                     Error **error)
{
    const char *spelled;

    for (size_t i = 0; (spelled = xml_text(page, "Key", i)); i++) {
        g_autofree char *key = xml_text(page, "EncodingType", 0) ? s3_decode_key(spelled) : g_strdup(spelled);

        if (!key)
            return error_set(error, ERROR_FAILED, "%s%s: the key is not UTF-8; rename it", bucket, spelled);
        g_autofree char *path = g_strconcat(bucket, key, NULL);

        /* Consoles show an empty object whose key ends in a slash as a folder. */
        if (pattern && (g_str_has_suffix(key, "/") || fnmatch(pattern, path, FNM_PATHNAME | FNM_PERIOD) != 0))
            continue;
        if (!add(list, path, xml_text(page, "Size", i), xml_text(page, "ETag", i), NULL, error))
            return false;
    }
    return true;
}

bool s3_add_listed(GPtrArray *list, const char *prefix, const char *pattern, Error **error)
{
    g_autofree char *folder = g_strndup(prefix, (size_t)(strrchr(prefix, '/') + 1 - prefix));
    const char *key = s3_key(folder, error);
    g_autoptr(json_t) page = NULL;

    if (!key)
        return false;
    g_autofree char *bucket = g_strndup(folder, (size_t)(key - folder));
    bool deep = !pattern || strchr(pattern + strlen(folder), '/');

    do {
        g_autoptr(json_t) before = page;

        page = fetch_page(bucket, prefix + strlen(bucket), deep, xml_text(before, "NextContinuationToken", 0),
                          error);
        if (!page || !add_page(list, bucket, page, pattern, error))
            return false;
    } while (strcmp(xml_text(page, "IsTruncated", 0), "false") != 0);
    return true;
}

bool s3_add_matches(GPtrArray *list, const char *path, Error **error)
{
    g_autofree char *prefix = g_strndup(path, strcspn(path, WILDCARDS));
    g_autoptr(Error) cause = NULL;

    if (g_str_has_suffix(path, "/"))
        return error_set(error, ERROR_USAGE,
                         "%s is a prefix; name an object, or a pattern such as \"%s*.csv\"", path, path);
    if (s3_add_object(list, path, &cause))
        return true;
    /* A server may hide that a key is missing, or refuse one with such characters. */
    if (!strpbrk(path, WILDCARDS) || error_is(cause, ERROR_USAGE) || error_is(cause, ERROR_DISCONNECTED))
        return error_pass(error, &cause);
    return s3_add_listed(list, prefix, path, error) &&
           (list->len > 0 || error_set(error, ERROR_NOT_FOUND, "%s: no object matches", path));
}
