#include "tests/support/mock_http.h"

#include <arpa/inet.h>
#include <microhttpd.h>

static enum MHD_Result add_header(void *request, enum MHD_ValueKind kind G_GNUC_UNUSED, const char *name,
                                  const char *value)
{
    g_autofree char *lower = g_ascii_strdown(name, -1);

    g_string_append_printf(request, "%s: %s\n", lower, value);
    return MHD_YES;
}

static enum MHD_Result on_request(void *answer, struct MHD_Connection *connection, const char *path,
                                  const char *method, const char *version G_GNUC_UNUSED, const char *upload,
                                  size_t *size, void **state)
{
    if (!*state) {
        *state = g_string_new(NULL);
        g_string_printf(*state, "%s\n%s\n", method, path);
        MHD_get_connection_values(connection, MHD_HEADER_KIND, add_header, *state);
        return MHD_YES;
    }
    if (*size > 0) {
        g_string_append_len(*state, upload, (gssize)*size);
        *size = 0;
        return MHD_YES;
    }
    g_autoptr(GString) request = g_steal_pointer(state);
    g_autoptr(GString) body = g_string_new(NULL);
    unsigned status = (*(MockAnswer **)answer)(request->str, body);
    struct MHD_Response *response =
        MHD_create_response_from_buffer(body->len, body->str, MHD_RESPMEM_MUST_COPY);
    enum MHD_Result result = MHD_queue_response(connection, status, response);

    MHD_destroy_response(response);
    return result;
}

static void stop(void *daemon)
{
    MHD_stop_daemon(daemon);
}

const char *mock_http_start(MockAnswer *answer)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    struct MHD_Daemon *daemon = MHD_start_daemon(MHD_USE_INTERNAL_POLLING_THREAD, 0, NULL, NULL, on_request,
                                                 kept(g_memdup2((void *)&answer, sizeof answer), g_free),
                                                 MHD_OPTION_SOCK_ADDR, &address, MHD_OPTION_END);

    cr_assert(daemon);
    kept(daemon, stop);
    return text_of("http://127.0.0.1:%d", MHD_get_daemon_info(daemon, MHD_DAEMON_INFO_BIND_PORT)->port);
}
