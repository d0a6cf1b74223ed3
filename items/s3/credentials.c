#include "items/s3/credentials.h"

#include "core/log.h"
#include "items/s3/address.h"
#include "items/s3/issuer.h"
#include "items/s3/profile.h"

#define RENEW_AHEAD_US (5 * G_TIME_SPAN_MINUTE)
#define RENEW_AGAIN_US (30 * G_TIME_SPAN_SECOND)
#define MOST_CHAINED_ROLES 8

static struct {
    GMutex lock;
    Credentials *credentials;
    int64_t renew_us; /* when to ask for new ones */
} kept;

Credentials *credentials_new(const char *id, const char *secret, const char *token, int64_t expires_us)
{
    if (!id || !*id || strpbrk(id, "\r\n") || !secret || !*secret || (token && strpbrk(token, "\r\n")))
        return NULL;
    Credentials self = {g_strdup(id), g_strdup(secret), token && *token ? g_strdup(token) : NULL, expires_us};

    return g_memdup2(&self, sizeof self);
}

void credentials_free(Credentials *credentials)
{
    g_free(credentials->id);
    g_free(credentials->secret);
    g_free(credentials->token);
    g_free(credentials);
}

static Credentials *copy_of(const Credentials *given)
{
    return given ? credentials_new(given->id, given->secret, given->token, given->expires_us) : NULL;
}

static Credentials *from_environment(Error **error)
{
    Credentials *found =
        credentials_new(s3_variable("AWS_ACCESS_KEY_ID"), s3_variable("AWS_SECRET_ACCESS_KEY"),
                        s3_variable("AWS_SESSION_TOKEN"), 0);

    if (!found)
        error_raise(
            error, ERROR_FAILED,
            "there are no credentials; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE");
    return found;
}

static Credentials *keys_of(const char *name, const Context *profile, Error **error)
{
    Credentials *found = credentials_new(context_string(profile, "aws_access_key_id"),
                                         context_string(profile, "aws_secret_access_key"),
                                         context_string(profile, "aws_session_token"), 0);

    if (!found)
        error_raise(
            error, ERROR_FAILED,
            "the profile \"%s\" has neither keys nor a role_arn with a source_profile, a "
            "credential_source of Environment or EcsContainer, or a web_identity_token_file; for other "
            "kinds, set the variables that `aws configure export-credentials --format env` prints",
            name);
    return found;
}

static Credentials *from_profile(const char *name, int chained, Error **error);

/* Those with which a profile assumes its role. */
static Credentials *source_of(const char *name, const Context *profile, int chained, Error **error)
{
    const char *source = context_string(profile, "source_profile");
    const char *kind = context_string(profile, "credential_source");

    if (source && strcmp(source, name) != 0)
        return from_profile(source, chained + 1, error);
    if (g_strcmp0(kind, "Environment") == 0)
        return from_environment(error);
    if (g_strcmp0(kind, "EcsContainer") == 0)
        return issuer_ask_container(error);
    return keys_of(name, source ? profile : NULL, error);
}

static Credentials *from_profile(const char *name, int chained, Error **error)
{
    g_autoptr(Context) profile = profile_read(name, error);
    const char *token_file = context_string(profile, "web_identity_token_file");
    const Role role = {context_string(profile, "role_arn"), context_string(profile, "role_session_name"),
                       context_string(profile, "external_id")};

    if (!profile)
        return NULL;
    if (!role.arn || (chained > 0 && context_string(profile, "aws_access_key_id")))
        return keys_of(name, profile, error);
    if (token_file)
        return issuer_exchange_token(role, token_file, error);
    if (chained == MOST_CHAINED_ROLES) {
        error_raise(error, ERROR_FAILED, "the source_profile of \"%s\" leads in a circle; name one with keys",
                    name);
        return NULL;
    }
    g_autoptr(Credentials) source = source_of(name, profile, chained, error);

    return source ? issuer_assume_role(role, source, error) : NULL;
}

/* A profile that was not asked for by name may be there only for its region. */
static bool profile_gives_credentials(void)
{
    g_autoptr(Error) cause = NULL;
    g_autoptr(Context) profile = profile_name() ? profile_read(profile_name(), &cause) : NULL;

    return s3_variable("AWS_PROFILE") || context_string(profile, "aws_access_key_id") ||
           context_string(profile, "role_arn") || (cause && !error_is(cause, ERROR_USAGE));
}

static Credentials *find(Error **error)
{
    const char *token_file = s3_variable("AWS_WEB_IDENTITY_TOKEN_FILE");
    const Role role = {s3_variable("AWS_ROLE_ARN"), s3_variable("AWS_ROLE_SESSION_NAME")};

    if (s3_variable("AWS_ACCESS_KEY_ID"))
        return from_environment(error);
    if (token_file && role.arn)
        return issuer_exchange_token(role, token_file, error);
    if (profile_gives_credentials())
        return from_profile(profile_name(), 0, error);
    return issuer_has_container() ? issuer_ask_container(error) : from_environment(error);
}

/* Sets *due for one caller at a time, so that the others need not wait for the issuer. */
static Credentials *take_kept(bool *due)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&kept.lock);
    int64_t now_us = g_get_real_time();
    bool valid = kept.credentials && now_us < kept.credentials->expires_us;

    *due = !valid || now_us >= kept.renew_us;
    if (*due)
        kept.renew_us = now_us + RENEW_AGAIN_US;
    return valid ? copy_of(kept.credentials) : NULL;
}

static void keep(const Credentials *fresh)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&kept.lock);

    g_clear_pointer(&kept.credentials, credentials_free);
    if (!fresh || !fresh->expires_us)
        return;
    kept.credentials = copy_of(fresh);
    kept.renew_us = fresh->expires_us - MIN(RENEW_AHEAD_US, (fresh->expires_us - g_get_real_time()) / 2);
}

Credentials *credentials_current(Error **error)
{
    bool due;
    g_autoptr(Credentials) old = take_kept(&due);
    g_autoptr(Error) cause = NULL;
    Credentials *fresh = due ? find(&cause) : NULL;

    if (fresh) {
        keep(fresh);
        return fresh;
    }
    if (!old)
        error_pass(error, &cause);
    else if (cause)
        log_warn("the object store's credentials were not renewed, and serve until they expire: %s",
                 cause->message);
    return g_steal_pointer(&old);
}

void credentials_forget(void)
{
    keep(NULL);
}
