/* The console's files, which the build takes from console/. */
#include "worker/http/routes.h"

extern const char *const CONSOLE_FILES[][2];

static const char *const TYPES[][2] = {
    {".html", "text/html; charset=utf-8"},
    {".css", "text/css; charset=utf-8"},
    {".js", "text/javascript; charset=utf-8"},
    {".svg", "image/svg+xml"},
};

bool console_serve(Call *call, Error **error)
{
    const char *name = call->subject ? call->subject : "index.html";

    for (size_t file = 0; CONSOLE_FILES[file][0]; file++) {
        for (size_t type = 0; type < G_N_ELEMENTS(TYPES); type++) {
            if (strcmp(name, CONSOLE_FILES[file][0]) == 0 && g_str_has_suffix(name, TYPES[type][0]))
                return call_reply_text(call, TYPES[type][1], CONSOLE_FILES[file][1]);
        }
    }
    return error_set(error, ERROR_NOT_FOUND, "the console has no file \"%s\"", name);
}
