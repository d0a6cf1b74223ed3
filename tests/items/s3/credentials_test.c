/* Every issuer here is a mock on loopback or the test's MinIO. AWS's own addresses are only compared as text.
 */
#include "items/s3/address.h"
#include "items/s3/client.h"
#include "items/s3/issuer.h"
#include "items/s3/upload.h"
#include "tests/support/minio.h"
#include "tests/support/mock_http.h"

static struct {
    _Atomic int issued, refused;
    _Atomic int lifetime_s;
    _Atomic unsigned status; /* of the issuer */
    _Atomic int puts;
} mock = {.lifetime_s = 3600, .status = 200};

/* Key number N is "keyN". The token must be "token N", so that it has to be read anew. */
static unsigned issue(const char *request, GString *body)
{
    g_autoptr(GDateTime) end =
        g_date_time_new_from_unix_utc(g_get_real_time() / G_USEC_PER_SEC + mock.lifetime_s);
    g_autofree char *expiration = g_date_time_format_iso8601(end);
    bool sts = g_str_has_prefix(request, "POST");
    g_autofree char *proof = g_strdup_printf(sts ? "Action=AssumeRoleWithWebIdentity&RoleArn=arn%%3Arole&"
                                                   "RoleSessionName=tranche&WebIdentityToken=token%%20%d"
                                                 : "authorization: token %d\n",
                                             mock.issued + 1);

    if (mock.status != 200 || !strstr(request, proof)) {
        g_string_printf(
            body,
            "<ErrorResponse><Error><Code>Refused</Code><Message>token %d</Message></Error></ErrorResponse>",
            mock.issued);
        mock.refused++;
        return mock.status == 200 ? 403 : mock.status;
    }
    g_string_printf(body,
                    sts ? "<Result><AccessKeyId>key%d</AccessKeyId><SecretAccessKey>s</SecretAccessKey>"
                          "<SessionToken>session</SessionToken><Expiration>%s</Expiration></Result>"
                        : "{\"AccessKeyId\": \"key%d\", \"SecretAccessKey\": \"s\", \"Token\": \"session\","
                          " \"Expiration\": \"%s\"}",
                    ++mock.issued, expiration);
    return 200;
}

/* The bucket has Object Lock. An object's content is the request for it. */
static unsigned answer(const char *request, GString *body)
{
    if (!strstr(request, "\n/pail/"))
        return issue(request, body);
    if (g_str_has_prefix(request, "PUT")) {
        mock.puts++;
        return strstr(request, "\ncontent-md5: ") ? 200 : 400;
    }
    if (g_str_has_prefix(request, "POST")) {
        g_string_append(
            body, "<CompleteMultipartUploadResult><UploadId>1</UploadId></CompleteMultipartUploadResult>");
        return 200;
    }
    bool expired = strstr(request, "/pail/strict") && strstr(request, "Credential=key1/");

    g_string_append(body, expired ? "<Error><Code>ExpiredToken</Code></Error>" : request);
    return expired ? 400 : 200;
}

static void set_up(void)
{
    folder_up();
    minio_forget_variables();
    g_setenv("HOME", kept(g_get_current_dir(), g_free), TRUE);
    g_setenv("AWS_ENDPOINT_URL", mock_http_start(answer), TRUE);
    given_file("token", "token 1\n");
}

TestSuite(s3_credentials, .init = set_up, .fini = folder_down);

/* The request as the store got it, or the error. */
static const char *request_for(const char *path)
{
    g_auto(HttpReply) reply = {0};
    g_autoptr(Error) error = NULL;

    return text_of("%s",
                   s3_send(&(S3Request){"GET", path}, &reply, &error) ? reply.body->str : error->message);
}

static const char *request(void)
{
    return request_for("s3://pail/a");
}

static void given_web_identity(void)
{
    g_setenv("AWS_WEB_IDENTITY_TOKEN_FILE", "token", TRUE);
    g_setenv("AWS_ROLE_ARN", "arn:role", TRUE);
}

static void given_container(void)
{
    g_setenv("AWS_CONTAINER_CREDENTIALS_FULL_URI", text_of("%s/agent", g_getenv("AWS_ENDPOINT_URL")), TRUE);
    g_setenv("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE", "token", TRUE);
}

static void assert_renewed_ahead(void)
{
    mock.lifetime_s = 2;
    g_autoptr(Credentials) first = credentials_current(NULL);

    cr_assert_str_eq(first->id, "key1");
    mock.lifetime_s = 3600;
    given_file("token", "token 2\n");
    await(strstr(request(), "Credential=key2/"));
    assert_contains(request(), "x-amz-security-token: session\n");
    cr_assert_eq(mock.issued, 2);
}

Test(s3_credentials, a_web_identity_is_exchanged_and_renewed)
{
    given_web_identity();
    assert_renewed_ahead();
}

Test(s3_credentials, those_of_a_container_are_fetched_and_renewed)
{
    given_container();
    assert_renewed_ahead();
}

Test(s3_credentials, the_old_ones_serve_while_their_renewal_fails)
{
    const char *last;

    given_container();
    mock.lifetime_s = 8;
    assert_contains(request(), "Credential=key1/");
    mock.status = 503;
    await((last = request()) && mock.refused > 0);
    assert_contains(last, "Credential=key1/");
}

Test(s3_credentials, those_that_the_store_calls_expired_are_replaced)
{
    given_container();
    assert_contains(request(), "Credential=key1/");
    given_file("token", "token 2");
    assert_contains(request_for("s3://pail/strict"), "Credential=key2/");
}

Test(s3_credentials, a_refusal_fails_and_an_outage_waits)
{
    g_autoptr(Error) error = NULL;

    given_web_identity();
    given_file("token", "another");
    cr_assert_str_eq(
        request(),
        "s3://pail/a: STS did not grant the role arn:role (HTTP 403 Refused); check whom the role trusts");
    mock.status = 503;
    cr_assert_null(credentials_current(&error));
    cr_assert(error_is(error, ERROR_DISCONNECTED));
    g_setenv("AWS_WEB_IDENTITY_TOKEN_FILE", "none", TRUE);
    assert_contains(request(), "No such file");
}

Test(s3_credentials, a_profile_counts_only_where_a_variable_names_it)
{
    const char *keys = "; two\r\n[default]\r\naws_access_key_id=usual\r\naws_secret_access_key=s\r\n"
                       "[ops] # on call\n  AWS_ACCESS_KEY_ID = %s\n  aws_secret_access_key = s\n";

    given_file(".aws/credentials", text_of(keys, "first"));
    given_file(".aws/config",
               "[profile ops]\nregion = eu-north-1\ns3 =\n  region = nested\n[ops]\nregion = bare\n"
               "[profile sso]\nsso_session = x\n[profile ring]\nrole_arn = r\nsource_profile = round\n"
               "[profile round]\nrole_arn = r\nsource_profile = ring\n"
               "[profile web]\nrole_arn = arn:role\nweb_identity_token_file = token\n");
    assert_contains(request(), "there are no credentials");
    g_setenv("AWS_SHARED_CREDENTIALS_FILE", "~/.aws/credentials", TRUE);
    assert_contains(request(), "Credential=usual/");
    g_setenv("AWS_PROFILE", "ops", TRUE);
    assert_contains(request(), "Credential=first/");
    assert_contains(request(), "/eu-north-1/s3/");
    given_file(".aws/credentials", text_of(keys, "second"));
    assert_contains(request(), "Credential=second/");

    given_container();
    g_setenv("AWS_PROFILE", "none", TRUE);
    assert_contains(request(), "the profile \"none\" is in neither");
    g_setenv("AWS_PROFILE", "sso", TRUE);
    assert_contains(request(), "aws configure export-credentials");
    g_setenv("AWS_PROFILE", "ring", TRUE);
    assert_contains(request(), "leads in a circle");
    g_setenv("AWS_PROFILE", "web", TRUE);
    assert_contains(request(), "Credential=key1/");
}

Test(s3_credentials, a_profile_assumes_a_role)
{
    minio_start(NULL);
    minio_put("a.csv", given_file("a.csv", "ash"));
    given_file(".aws/config",
               text_of("[profile role]\nrole_arn = arn:aws:iam::1:role/load\nsource_profile = keys\n"
                       "[profile keys]\naws_access_key_id = %s\naws_secret_access_key = %s\n",
                       g_getenv("AWS_ACCESS_KEY_ID"), g_getenv("AWS_SECRET_ACCESS_KEY")));
    g_unsetenv("AWS_ACCESS_KEY_ID");
    g_setenv("AWS_PROFILE", "role", TRUE);
    cr_assert_str_eq(request_for("s3://pail/a.csv"), "ash");
    g_autoptr(Credentials) used = credentials_current(NULL);

    cr_assert(used->token && used->expires_us > g_get_real_time());
}

static const char *container_url(const char *variable, const char *value)
{
    g_setenv(text_of("AWS_CONTAINER_CREDENTIALS_%s_URI", variable), value, TRUE);
    g_autofree char *url = issuer_container_url(NULL);

    return text_of("%s", url ? url : "refused");
}

Test(s3_credentials, addresses_are_built_from_the_variables)
{
    cr_assert_str_eq(container_url("FULL", "http://127.0.0.9:81/a"), "http://127.0.0.9:81/a");
    cr_assert_str_eq(container_url("FULL", "http://169.254.170.23/v1"), "http://169.254.170.23/v1");
    cr_assert_str_eq(container_url("FULL", "https://agent.invalid/a"), "https://agent.invalid/a");
    cr_assert_str_eq(container_url("FULL", "http://agent.invalid/a"), "refused");
    cr_assert_str_eq(container_url("FULL", "http://127.0.0.1.invalid/a"), "refused");
    cr_assert_str_eq(container_url("RELATIVE", "/v2/credentials/1"), "http://169.254.170.2/v2/credentials/1");
    g_unsetenv("AWS_ENDPOINT_URL");
    g_setenv("AWS_REGION", "eu-west-1", TRUE);
    cr_assert_str_eq(kept(s3_sts_url(), g_free), "https://sts.eu-west-1.amazonaws.com/");
    g_setenv("AWS_REGION", "cn-north-1", TRUE);
    cr_assert_str_eq(kept(s3_sts_url(), g_free), "https://sts.cn-north-1.amazonaws.com.cn/");
}

/* MinIO, in the other tests, checks that the checksums are right. */
Test(s3_credentials, a_bucket_with_object_lock_gets_a_checksum_with_each_object_and_part)
{
    const size_t sizes[] = {1, (size_t)9 << 20};
    g_autofree char *bytes = g_malloc0(sizes[1]);

    given_container();
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
        g_autoptr(Upload) upload = upload_new("s3://pail/a", (int64_t)sizes[i], "load", "s3://pail/note");

        cr_assert(upload_append(upload, bytes, sizes[i], NULL) && upload_finish(upload, NULL));
    }
    cr_assert_eq(mock.puts, 4);
}
