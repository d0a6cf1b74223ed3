#include "items/s3/issuer.h"

#include "items/s3/address.h"
#include "items/s3/sign.h"
#include "items/s3/xml.h"

#include <arpa/inet.h>

#define RELATIVE_URI "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI"
#define FULL_URI "AWS_CONTAINER_CREDENTIALS_FULL_URI"
#define ECS_AGENT "169.254.170.2"
#define AGENT "the container's credential agent"
#define LOOPBACK_NETWORK 127

static char *read_token(const char *path, Error **error)
{
    g_autoptr(GError) cause = NULL;
    char *token = NULL;

    if (g_file_get_contents(path, &token, NULL, &cause))
        return g_strstrip(token);
    error_raise(error, ERROR_FAILED, "the token for the object store's credentials: %s", cause->message);
    return NULL;
}

static Credentials *issued(const char *issuer, const char *id, const char *secret, const char *token,
                           const char *expiration, Error **error)
{
    g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
    g_autoptr(GDateTime) end = expiration ? g_date_time_new_from_iso8601(expiration, utc) : NULL;
    Credentials *found =
        credentials_new(id, secret, token, end ? g_date_time_to_unix(end) * G_USEC_PER_SEC : 0);

    if (!found)
        error_raise(error, ERROR_FAILED, "the answer of %s holds no credentials; check its address", issuer);
    return found;
}

static ErrorKind kind_of(const HttpReply *reply, const char *code)
{
    return http_is_passing(reply->status, code) ? ERROR_DISCONNECTED : ERROR_FAILED;
}

static void add_field(GString *form, const char *name, const char *value)
{
    if (!value)
        return;
    g_string_append_printf(form, "&%s=", name);
    g_string_append_uri_escaped(form, value, NULL, FALSE);
}

/* Proves who asks by a web identity's token, or else by signing. */
static Credentials *ask_sts(Role role, const char *token, const Credentials *source, Error **error)
{
    g_autoptr(GString) form = g_string_new("Version=2011-06-15");
    g_autoptr(GPtrArray) headers = http_headers_new();
    g_autofree char *url = s3_sts_url();
    g_auto(HttpReply) reply = {0};

    add_field(form, "Action", token ? "AssumeRoleWithWebIdentity" : "AssumeRole");
    add_field(form, "RoleArn", role.arn);
    add_field(form, "RoleSessionName", role.session ? role.session : "tranche");
    add_field(form, token ? "WebIdentityToken" : "ExternalId", token ? token : role.external_id);
    http_headers_add(headers, "content-type", "application/x-www-form-urlencoded");
    HttpRequest request = {"POST", url, headers, form->str, form->len};

    if (source)
        sign_request(&request, source, "sts");
    if (!http_exchange(&request, "STS", &reply, error))
        return NULL;
    g_autoptr(json_t) said = xml_flatten(reply.body);
    const char *code = xml_text(said, "Code", 0);

    if (reply.status / 100 == 2)
        return issued("STS", xml_text(said, "AccessKeyId", 0), xml_text(said, "SecretAccessKey", 0),
                      xml_text(said, "SessionToken", 0), xml_text(said, "Expiration", 0), error);
    /* The error's message is left out, since it may quote the token. */
    error_raise(error, kind_of(&reply, code),
                "STS did not grant the role %s (HTTP %ld%s%s); check whom the role trusts", role.arn,
                reply.status, code ? " " : "", code ? code : "");
    return NULL;
}

Credentials *issuer_exchange_token(Role role, const char *token_file, Error **error)
{
    g_autofree char *token = read_token(token_file, error);

    return token ? ask_sts(role, token, NULL, error) : NULL;
}

Credentials *issuer_assume_role(Role role, const Credentials *source, Error **error)
{
    return ask_sts(role, NULL, source, error);
}

bool issuer_has_container(void)
{
    return s3_variable(RELATIVE_URI) || s3_variable(FULL_URI);
}

static bool is_local(const char *host)
{
    static const char *const known[] = {"localhost",      "[::1]",          ECS_AGENT,
                                        "169.254.170.23", "[fd00:ec2::23]", NULL};
    uint8_t address[4];

    return g_strv_contains(known, host) ||
           (inet_pton(AF_INET, host, address) == 1 && address[0] == LOOPBACK_NETWORK);
}

char *issuer_container_url(Error **error)
{
    const char *relative = s3_variable(RELATIVE_URI);
    const char *full = s3_variable(FULL_URI);
    g_auto(HttpUrl) url = {0};

    if (relative)
        return g_strconcat("http://" ECS_AGENT, *relative == '/' ? "" : "/", relative, NULL);
    if (full && http_url_parse(full, &url) && (strcmp(url.scheme, "https") == 0 || is_local(url.host)))
        return g_strdup(full);
    error_raise(error, ERROR_FAILED, "set " FULL_URI " to an https URL, or to one on this machine");
    return NULL;
}

Credentials *issuer_ask_container(Error **error)
{
    const char *token_file = s3_variable("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE");
    g_autofree char *url = issuer_container_url(error);
    g_autoptr(GPtrArray) headers = http_headers_new();
    g_auto(HttpReply) reply = {0};

    if (!url)
        return NULL;
    g_autofree char *token = token_file ? read_token(token_file, error)
                                        : g_strdup(s3_variable("AWS_CONTAINER_AUTHORIZATION_TOKEN"));

    if (token_file && !token)
        return NULL;
    http_headers_add(headers, "authorization", token);
    if (!http_exchange(&(HttpRequest){"GET", url, headers, .direct = g_str_has_prefix(url, "http:")}, AGENT,
                       &reply, error))
        return NULL;
    g_autoptr(json_t) said = json_parse(reply.body->str, reply.body->len, NULL);

    if (reply.status / 100 == 2)
        return issued(AGENT, context_string(said, "AccessKeyId"), context_string(said, "SecretAccessKey"),
                      context_string(said, "Token"), context_string(said, "Expiration"), error);
    error_raise(error, kind_of(&reply, NULL),
                AGENT " gave no credentials (HTTP %ld); check the container's role", reply.status);
    return NULL;
}
