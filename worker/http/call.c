#include "worker/http/call.h"

#include "core/log.h"
#include "items/settings.h"

void call_free(Call *call)
{
    g_clear_pointer(&call->reply, MHD_destroy_response);
    g_string_free(call->body, TRUE);
    json_decref(call->query);
    g_free(call->subject);
    g_free(call);
}

const char *call_header(const Call *call, const char *name)
{
    return MHD_lookup_connection_value(call->connection, MHD_HEADER_KIND, name);
}

/* Stops at a name or value that cannot be decoded, and drops the query. */
static enum MHD_Result take_argument(void *data, enum MHD_ValueKind kind G_GNUC_UNUSED,
                                     const char *escaped_key, const char *escaped_value)
{
    Call *call = data;
    g_autofree char *key = g_uri_unescape_string(escaped_key, NULL);
    g_autofree char *value = g_uri_unescape_string(escaped_value ? escaped_value : "", NULL);

    if (key && value && (!*value || json_object_set_new(call->query, key, json_string(value)) == 0))
        return MHD_YES;
    g_clear_pointer(&call->query, json_decref);
    return MHD_NO;
}

bool call_read_query(Call *call, Error **error)
{
    call->query = json_object();
    MHD_get_connection_values(call->connection, MHD_GET_ARGUMENT_KIND, take_argument, call);
    return call->query || error_set(error, ERROR_USAGE, "the query is not percent-encoded UTF-8");
}

json_t *call_query(const Call *call, const Setting *settings, Error **error)
{
    for (const Setting *setting = settings; setting->name; setting++) {
        const char *text = context_string(call->query, setting->name);
        gint64 number;

        if (text && setting->kind == SETTING_NUMBER &&
            g_ascii_string_to_signed(text, 10, 0, G_MAXINT64, &number, NULL))
            context_set_long(call->query, setting->name, number);
    }
    return settings_apply(settings, call->query, NULL, "", error);
}

json_t *call_body(const Call *call, Error **error)
{
    g_autoptr(json_t) body =
        call->body->len ? json_parse(call->body->str, call->body->len, error) : json_object();

    if (!body)
        error_prefix(error, "the body is not JSON: ");
    else if (!json_is_object(body))
        error_raise(error, ERROR_USAGE, "the body must be a JSON object, such as {\"parameters\": {}}");
    return json_is_object(body) ? g_steal_pointer(&body) : NULL;
}

bool call_execution_id(const Call *call, int64_t *id, Error **error)
{
    return g_ascii_string_to_signed(call->subject, 10, 0, G_MAXINT64, id, NULL) ||
           error_set(error, ERROR_USAGE, "\"%s\" is not an execution's id, which is a number", call->subject);
}

bool call_reply(Call *call, unsigned status, const char *type, struct MHD_Response *reply)
{
    call->status = status;
    call->reply = reply;
    MHD_add_response_header(reply, "Content-Type", type);
    return true;
}

bool call_reply_text(Call *call, const char *type, const char *text)
{
    return call_reply(call, MHD_HTTP_OK, type,
                      MHD_create_response_from_buffer(strlen(text), (void *)text, MHD_RESPMEM_MUST_COPY));
}

bool call_reply_json(Call *call, unsigned status, json_t *value)
{
    g_autoptr(json_t) owned = value;
    g_autofree char *text = owned ? json_format(owned) : NULL;
    g_autofree char *line = text ? g_strconcat(text, "\n", NULL) : NULL;

    if (!line)
        return false;
    call_reply_text(call, "application/json", line);
    call->status = status;
    return true;
}

static json_t *refusal_new(const char *code, const char *reason)
{
    return json_pack("{ss so}", "code", code, "reason", json_text(reason));
}

bool call_refuse(Call *call, unsigned status, const char *code, const char *reason)
{
    return call_reply_json(call, status, refusal_new(code, reason));
}

bool call_unavailable(Call *call, const Error *cause)
{
    return call_refuse(call, MHD_HTTP_SERVICE_UNAVAILABLE, "unavailable", cause->message);
}

static unsigned status_of(ErrorKind kind, bool acting)
{
    switch (kind) {
    case ERROR_USAGE:
        return MHD_HTTP_BAD_REQUEST;
    case ERROR_NOT_FOUND:
        return MHD_HTTP_NOT_FOUND;
    case ERROR_COMPLETE:
    case ERROR_RUNNING:
    case ERROR_REFUSED:
        return MHD_HTTP_CONFLICT;
    case ERROR_FAILED:
        return acting ? MHD_HTTP_CONFLICT : MHD_HTTP_INTERNAL_SERVER_ERROR;
    default:
        return MHD_HTTP_SERVICE_UNAVAILABLE;
    }
}

bool call_fail(Call *call, const Error *cause, int64_t execution_id)
{
    ErrorKind kind = error_kind(cause);
    unsigned status = status_of(kind, strcmp(call->method, "POST") == 0);
    const char *code = status == MHD_HTTP_SERVICE_UNAVAILABLE ? "unavailable" : refusal_code(kind);
    json_t *refusal = refusal_new(kind == ERROR_NOT_FOUND ? "not_found" : code, cause->message);

    if (execution_id)
        context_set_long(refusal, "execution_id", execution_id);
    if (status == MHD_HTTP_INTERNAL_SERVER_ERROR)
        log_warn("an HTTP request has failed: %s", cause->message);
    return call_reply_json(call, status, refusal);
}
