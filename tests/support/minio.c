#include "tests/support/minio.h"

#include "tests/support/proxy.h"

#define USER "tester"
#define PASSWORD "not/a+real=secret"

static const char *port;

static Program *curl(const char *method, const char *target, const char *file)
{
    return program_wait(start("curl", "-sS", "--fail-with-body", "--aws-sigv4", "aws:amz:us-east-1:s3", "-u",
                              (USER ":" PASSWORD), "-H", "x-amz-content-sha256: UNSIGNED-PAYLOAD", "-X",
                              method, text_of("http://127.0.0.1:%s/pail%s", port, target),
                              file ? "--data-binary" : NULL, text_of("@%s", file ? file : "")));
}

const char *minio_call(const char *method, const char *target, const char *file)
{
    const Program *call = curl(method, target, file);

    cr_assert_eq(call->status, 0, "%s %s: %s%s", method, target, call->err, call->out);
    return call->out;
}

static bool has_made_bucket(Program *server)
{
    cr_assert(program_running(server), "%s%s", server->out, server->err);
    g_usleep(50000);
    const Program *call = curl("PUT", "", NULL);

    return call->status == 0 || strstr(call->out, "BucketAlreadyOwnedByYou");
}

void minio_forget_variables(void)
{
    g_auto(GStrv) names = g_listenv();

    for (char **name = names; *name; name++) {
        if (g_str_has_prefix(*name, "AWS_") || g_str_has_prefix(*name, "MINIO_"))
            g_unsetenv(*name);
    }
    g_setenv("no_proxy", "*", TRUE);
}

Program *minio_start(const char *topic)
{
    const char *binary = g_getenv("TRANCHE_TEST_MINIO");

    if (!binary)
        cr_skip_test("TRANCHE_TEST_MINIO is not set");
    const Program *picked = assert_exit(
        0, start("bash", "-c", "source \"$0\"; port_in .minio.port", source_path("scripts/lib/ports.sh")));

    port = g_strchomp(kept(g_strdup(picked->out), g_free));
    minio_forget_variables();
    g_setenv("AWS_ENDPOINT_URL", text_of("http://127.0.0.1:%s", port), TRUE);
    g_setenv("AWS_ACCESS_KEY_ID", USER, TRUE);
    g_setenv("AWS_SECRET_ACCESS_KEY", PASSWORD, TRUE);
    Program *server =
        start("env", "MINIO_UPDATE=off", "MINIO_BROWSER=off", "MINIO_CALLHOME_ENABLE=off", "MINIO_CI_CD=on",
              ("MINIO_ROOT_USER=" USER), ("MINIO_ROOT_PASSWORD=" PASSWORD),
              text_of("MINIO_NOTIFY_KAFKA_ENABLE_T=%s", topic ? "on" : "off"),
              text_of("MINIO_NOTIFY_KAFKA_BROKERS_T=%s", topic ? g_getenv("TRANCHE_BROKERS") : ""),
              text_of("MINIO_NOTIFY_KAFKA_TOPIC_T=%s", topic ? topic : ""), binary, "server", "--certs-dir",
              ".minio-certs", "--address", text_of("127.0.0.1:%s", port), ".minio");

    await(has_made_bucket(server));
    if (topic)
        minio_call("PUT", "?notification=",
                   given_file(".notification.xml",
                              "<NotificationConfiguration><QueueConfiguration>"
                              "<Queue>arn:minio:sqs::T:kafka</Queue><Event>s3:ObjectCreated:*</Event>"
                              "<Event>s3:ObjectRemoved:*</Event>"
                              "</QueueConfiguration></NotificationConfiguration>"));
    return server;
}

void minio_behind_proxy(void)
{
    g_setenv("AWS_ENDPOINT_URL_S3", text_of("http://127.0.0.1:%d", proxy_start_for("127.0.0.1", port)), TRUE);
}

static const char *target_of(const char *key)
{
    return text_of("/%s", (char *)kept(g_uri_escape_string(key, "/", FALSE), g_free));
}

void minio_put(const char *key, const char *file)
{
    minio_call("PUT", target_of(key), file);
}

const char *minio_get(const char *key)
{
    return minio_call("GET", target_of(key), NULL);
}

const char *minio_keys(void)
{
    const char *listings = text_of("%s%s", minio_call("GET", "", NULL), minio_call("GET", "?uploads=", NULL));
    g_auto(GStrv) cut = g_regex_split_simple("</?Key>", listings, 0, 0);
    const char *keys = "";

    for (guint i = 1; i < g_strv_length(cut); i += 2)
        keys = text_of("%s%s ", keys, cut[i]);
    return keys;
}
