#include "core/error.h"

static GQuark domain(void)
{
    return g_quark_from_static_string("tranche");
}

static GQuark break_domain(void)
{
    return g_quark_from_static_string("tranche-break");
}

ErrorKind error_kind(const Error *error)
{
    return error->domain == domain() || error_is_break(error) ? (ErrorKind)error->code : ERROR_FAILED;
}

static char *format_valid(const char *format, va_list args)
{
    g_autofree char *text = g_strdup_vprintf(format, args);

    return g_utf8_make_valid(text, -1);
}

void error_raise(Error **error, ErrorKind kind, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    g_autofree char *message = format_valid(format, args);
    va_end(args);
    g_set_error_literal(error, domain(), (int)kind, message);
}

void error_prefix(Error **error, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    g_autofree char *prefix = format_valid(format, args);
    va_end(args);
    g_prefix_error_literal(error, prefix);
}

void error_reclassify(Error **error, ErrorKind kind)
{
    if (error && *error) {
        (*error)->domain = domain();
        (*error)->code = (int)kind;
    }
}

void error_mark_break(Error **error)
{
    if (error && *error) {
        (*error)->domain = break_domain();
        (*error)->code = ERROR_DISCONNECTED;
    }
}

bool error_is_break(const Error *error)
{
    return error && error->domain == break_domain();
}

bool error_pass(Error **error, Error **cause)
{
    g_propagate_error(error, g_steal_pointer(cause));
    return false;
}
