#include "worker/http/routes.h"

const Route ROUTES[] = {
    {"GET", "/api/jobs", jobs_list, ACCESS_API},
    {"POST", "/api/jobs/{name}/executions", jobs_launch, ACCESS_API},
    {"GET", "/api/executions", executions_list, ACCESS_API},
    {"GET", "/api/executions/{id}", executions_show, ACCESS_API},
    {"POST", "/api/executions/{id}/stop", executions_stop, ACCESS_API},
    {"POST", "/api/executions/{id}/restart", executions_restart, ACCESS_API},
    {"POST", "/api/executions/{id}/abandon", executions_abandon, ACCESS_API},
    {"GET", "/api/executions/{id}/rejects", rejects_list, ACCESS_API},
    {"GET", "/api/executions/{id}/rejects.csv", rejects_download, ACCESS_API},
    {"GET", "/api/workers", monitor_workers, ACCESS_API},
    {"GET", "/metrics", monitor_metrics, ACCESS_METRICS},
    {"GET", "/healthz", monitor_health, ACCESS_OPEN},
    {"GET", "/readyz", monitor_readiness, ACCESS_OPEN},
    {"GET", "/", console_serve, ACCESS_OPEN},
    {"GET", "/console/{file}", console_serve, ACCESS_OPEN},
    {0},
};

static bool matches(const char *pattern, const char *path, char **subject)
{
    size_t before = strcspn(pattern, "{");

    if (!pattern[before])
        return strcmp(pattern, path) == 0;
    if (strncmp(pattern, path, before) != 0)
        return false;
    const char *start = path + before;
    const char *end = start + strcspn(start, "/");

    if (end > start && strcmp(strchr(pattern, '}') + 1, end) == 0)
        *subject = g_uri_unescape_segment(start, end, NULL);
    return *subject != NULL;
}

const Route *route_find(Call *call, const char *path)
{
    const char *method = strcmp(call->method, "HEAD") == 0 ? "GET" : call->method;
    const Route *route = ROUTES;

    while (route->path && !matches(route->path, path, &call->subject))
        route++;
    if (route->path && strcmp(route->method, method) == 0)
        return route;
    g_autofree char *reason = route->path ? g_strdup_printf("%s takes %s", route->path, route->method)
                                          : g_strdup_printf("there is nothing at %s", path);

    if (route->path) {
        call_refuse(call, MHD_HTTP_METHOD_NOT_ALLOWED, "invalid", reason);
        MHD_add_response_header(call->reply, "Allow", route->method);
    } else {
        call_refuse(call, MHD_HTTP_NOT_FOUND, "not_found", reason);
    }
    return NULL;
}
