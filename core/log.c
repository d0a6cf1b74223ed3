#include "core/log.h"

#include <inttypes.h>
#include <stdio.h>

static LogStyle log_style = LOG_PLAIN;
static _Thread_local char scope[320];

void log_set_style(LogStyle style)
{
    log_style = style;
}

void log_scope(const char *job, int64_t execution_id, const char *step)
{
    scope[0] = '\0';
    if (job)
        g_snprintf(scope, sizeof scope, "job=%s execution=%" PRId64 "%s%s ", job, execution_id,
                   step ? " step=" : "", step ? step : "");
}

char *log_printable(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *out = g_string_new(NULL);

    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar c = g_utf8_get_char(at);

        if (c == '\n')
            g_string_append(out, "\\n");
        else if (g_unichar_iscntrl(c) && c != '\t')
            g_string_append_printf(out, "\\x%02x", c);
        else
            g_string_append_unichar(out, c);
    }
    return g_string_free(out, FALSE);
}

static void log_line(const char *level, const char *format, va_list args)
{
    g_autofree char *message = g_strdup_vprintf(format, args);
    g_autofree char *printable = log_printable(message);

    if (log_style == LOG_PLAIN) {
        (void)fprintf(stderr, "%s\n", printable);
        return;
    }
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *stamp = g_date_time_format(now, "%FT%T.%fZ");

    (void)fprintf(stderr, "%s %s %s%s\n", stamp, level, scope, printable);
}

void log_info(const char *format, ...)
{
    va_list args;

    va_start(args, format);
    log_line("info", format, args);
    va_end(args);
}

void log_warn(const char *format, ...)
{
    va_list args;

    va_start(args, format);
    log_line("warn", format, args);
    va_end(args);
}
