#include "tests/support/http.h"

#include "core/status.h"

#include <inttypes.h>

static const char *address;

const char *use_http_of(Program *worker)
{
    const char *url = strstr(program_log(await_log(worker, "the console and the API are at")), "http://");

    address = text_of("%.*s", (int)strcspn(url, "\n") - 1, url);
    return address;
}

Program *await_readiness(Program *worker)
{
    use_http_of(await_log(worker, "ready for requests"));
    await(http_get("/readyz").status == 200);
    return worker;
}

static const json_t *openapi(void)
{
    static json_t *document;

    if (!document)
        document = json_load_file(source_path("docs/openapi.json"), JSON_REJECT_DUPLICATES, NULL);
    cr_assert(document, "docs/openapi.json is not JSON");
    return document;
}

const json_t *openapi_paths(void)
{
    return json_object_get(openapi(), "paths");
}

static const json_t *follow(const json_t *node)
{
    const char *reference = context_string(node, "$ref");
    g_auto(GStrv) keys = reference ? g_strsplit(reference + strlen("#/"), "/", -1) : NULL;

    for (char **key = keys; key && *key; key++)
        node = json_object_get(key == keys ? openapi() : node, *key);
    return node;
}

static bool has_type(const json_t *value, const json_t *types)
{
    static const char *const NAMES[] = {"object", "array",   "string",  "integer",
                                        "number", "boolean", "boolean", "null"};
    g_autofree char *allowed = json_format(types);

    return strstr(allowed, NAMES[json_typeof(value)]) ||
           (json_is_integer(value) && strstr(allowed, "number"));
}

/* Of several alternatives, the first whose required keys are all there. */
static const json_t *alternative_for(const json_t *value, const json_t *schema)
{
    size_t index, place;
    json_t *alternative, *key;

    json_array_foreach (json_object_get(schema, "anyOf"), index, alternative) {
        bool fits = true;

        json_array_foreach (json_object_get(follow(alternative), "required"), place, key)
            fits &= json_object_get(value, json_string_value(key)) != NULL;
        if (fits)
            return follow(alternative);
    }
    return schema;
}

/* Stricter than JSON Schema: where properties are listed, any other key is undocumented. */
static void check_schema(const json_t *value, const json_t *schema, const char *place)
{
    const char *key;
    size_t index;
    json_t *part;

    schema = alternative_for(value, follow(schema));
    cr_assert(schema, "docs/openapi.json does not describe %s", place);
    cr_assert(has_type(value, json_object_get(schema, "type")), "docs/openapi.json gives %s another type",
              place);
    json_array_foreach (json_object_get(schema, "required"), index, part)
        cr_assert(json_object_get(value, json_string_value(part)), "%s lacks %s", place,
                  json_string_value(part));
    json_array_foreach (value, index, part)
        check_schema(part, json_object_get(schema, "items"), place);
    json_object_foreach (json_object_get(schema, "properties") ? (json_t *)value : NULL, key, part)
        check_schema(part, json_object_get(json_object_get(schema, "properties"), key),
                     text_of("%s.%s", place, key));
}

static const json_t *operation_of(const char *method, const char *path)
{
    g_autoptr(GRegex) placeholder = g_regex_new("\\{.*\\}", 0, 0, NULL);
    g_autofree char *name = g_ascii_strdown(method, -1);
    const char *template;
    json_t *item;

    json_object_foreach ((json_t *)openapi_paths(), template, item) {
        g_autofree char *pattern = g_regex_replace_literal(placeholder, template, -1, 0, "[^/]+", 0, NULL);

        if (g_regex_match_simple(text_of("^%s(\\?|$)", pattern), path, 0, 0))
            return json_object_get(item, name);
    }
    return NULL;
}

static void check_reply(const char *method, const char *path, const Reply *reply)
{
    const json_t *responses = json_object_get(operation_of(method, path), "responses");
    const json_t *response =
        json_object_get(responses, reply->status >= 400 ? "default" : DB_LONG(reply->status));
    void *content = json_object_iter(json_object_get(follow(response), "content"));

    if (!responses || reply->status == 0)
        return;
    cr_assert(content, "docs/openapi.json has no status %d for %s", reply->status, path);
    assert_contains(reply->headers, text_of("Content-Type: %s", json_object_iter_key(content)));
    if (reply->json)
        check_schema(reply->json, json_object_get(json_object_iter_value(content), "schema"), path);
}

Reply http_send(const char *method, const char *path, const char *body, const char *const *options)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();

    g_strv_builder_add_many(words, "curl", "--noproxy", "*", "-i", "-H", "Expect:", "-X", method,
                            text_of("%s%s", address, path), NULL);
    if (body)
        g_strv_builder_add_many(words, "-d", kept(json_format(json_of(body)), g_free), NULL);
    g_strv_builder_addv(words, (const char **)options);
    g_auto(GStrv) argv = g_strv_builder_end(words);
    const char *out = program_wait(program_start((const char *const *)argv))->out;
    const char *gap = strstr(out, "\r\n\r\n");

    if (!gap)
        return (Reply){0, "", ""};
    Reply reply = {(int)g_ascii_strtoll(out + strlen("HTTP/1.1 "), NULL, 10),
                   text_of("%.*s", (int)(gap - out), out), gap + 4};

    if (strstr(reply.headers, "application/json"))
        reply.json = kept(json_loads(reply.body, 0, NULL), json_release);
    check_reply(method, path, &reply);
    return reply;
}

json_t *assert_reply_at(const char *file, int line, Reply reply, int status, const char *part)
{
    cr_assert_eq(reply.status, status, "%s:%d: status %d, not %d: %s", file, line, reply.status, status,
                 reply.body);
    assert_contains_at(file, line, reply.body, part);
    return reply.json;
}

json_t *poll_to_end(int64_t id)
{
    const char *path = text_of("/api/executions/%" PRId64, id);
    json_t *execution = NULL;

    await(!status_is_running(
        status_parse(context_string(execution = assert_reply(http_get(path), 200, ""), "status"))));
    return execution;
}
