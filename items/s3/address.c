#include "items/s3/address.h"

#include "core/path.h"
#include "items/s3/profile.h"

#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_DIGITS "-"

const char *s3_variable(const char *name)
{
    const char *value = g_getenv(name);

    return value && *value ? value : NULL;
}

static const char *either_variable(const char *first, const char *second)
{
    return s3_variable(s3_variable(first) ? first : second);
}

const char *s3_region(void)
{
    const char *region = either_variable("AWS_REGION", "AWS_DEFAULT_REGION");
    g_autoptr(Context) profile = !region && profile_name() ? profile_read(profile_name(), NULL) : NULL;

    if (!region)
        region = g_intern_string(context_string(profile, "region"));
    return region ? region : "us-east-1";
}

const char *s3_key(const char *path, Error **error)
{
    const char *bucket = g_str_has_prefix(path, S3_SCHEME) ? path + strlen(S3_SCHEME) : "";
    const char *end = bucket + strspn(bucket, NAME_CHARACTERS G_CSET_A_2_Z "._");

    if (!g_ascii_isalnum(*bucket) || (*end && *end != '/'))
        error_raise(error, ERROR_USAGE, "%s: write a file's path, or s3://BUCKET/KEY", path);
    else if (url_has_dots(path))
        error_raise(error, ERROR_USAGE, "%s: servers disagree on what . and .. mean in a key; leave them out",
                    path);
    else if (!g_utf8_validate(path, -1, NULL))
        error_raise(error, ERROR_USAGE, "%s: the key is not UTF-8", path);
    else
        return *end ? end + 1 : end;
    return NULL;
}

static const char *domain_of(const char *region)
{
    return g_str_has_prefix(region, "cn-") ? "amazonaws.com.cn" : "amazonaws.com";
}

char *s3_sts_url(void)
{
    const char *endpoint = either_variable("AWS_ENDPOINT_URL_STS", "AWS_ENDPOINT_URL");
    const char *region = s3_region();

    return endpoint ? g_strdup(endpoint) : g_strdup_printf("https://sts.%s.%s/", region, domain_of(region));
}

/* AWS's certificates cover only the buckets whose name is one label of a host's. */
static char *bucket_url(const char *bucket)
{
    const char *endpoint = either_variable("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL");
    const char *region = s3_region();
    const char *domain = domain_of(region);

    if (endpoint)
        return g_strconcat(endpoint, g_str_has_suffix(endpoint, "/") ? "" : "/", bucket, NULL);
    return bucket[strspn(bucket, NAME_CHARACTERS)]
               ? g_strdup_printf("https://s3.%s.%s/%s", region, domain, bucket)
               : g_strdup_printf("https://%s.s3.%s.%s", bucket, region, domain);
}

char *s3_url(const char *path, bool of_bucket, Error **error)
{
    const char *key = s3_key(path, error);

    if (!key)
        return NULL;
    if (!*key && !of_bucket) {
        error_raise(error, ERROR_USAGE, "%s is a bucket; name an object in it", path);
        return NULL;
    }
    const char *name = path + strlen(S3_SCHEME);
    g_autofree char *bucket = g_strndup(name, strcspn(name, "/"));
    g_autofree char *base = bucket_url(bucket);
    g_autofree char *escaped = g_uri_escape_string(of_bucket ? "" : key, "/", FALSE);

    return g_strconcat(base, "/", escaped, NULL);
}

char *s3_decode_key(const char *encoded)
{
    g_autofree char *spaced = g_strdelimit(g_strdup(encoded), "+", ' ');
    g_autofree char *key = g_uri_unescape_string(spaced, NULL);

    return key && g_utf8_validate(key, -1, NULL) ? g_steal_pointer(&key) : NULL;
}
