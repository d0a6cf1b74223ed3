#include "core/log.h"

#include "core/json.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#define ERASE_LINE "\r\033[K"
/* A footer that wrapped could not be erased. */
#define UNWRAPPED "\033[?7l%s\033[?7h"

static LogStyle log_style = LOG_PLAIN;
static _Thread_local LogScope current;
static GMutex footer_lock;
static char *footer;

void log_set_style(LogStyle style)
{
    log_style = style;
}

LogScope log_enter(LogScope scope)
{
    LogScope before = current;

    current = scope;
    return before;
}

LogScope log_current_scope(void)
{
    return current;
}

bool log_is_watched(void)
{
    return log_style == LOG_PLAIN && isatty(STDERR_FILENO) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

void log_set_footer(const char *text)
{
    g_mutex_lock(&footer_lock);
    if (footer || text)
        (void)fprintf(stderr, ERASE_LINE UNWRAPPED, text ? text : "");
    g_free(footer);
    footer = g_strdup(text);
    g_mutex_unlock(&footer_lock);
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

static char *as_json(const char *stamp, const char *level, const char *message)
{
    g_autoptr(json_t) line = json_pack("{ss ss}", "time", stamp, "level", level);

    if (current.job)
        context_set_string(line, "job", current.job);
    if (current.execution_id)
        context_set_long(line, "execution_id", current.execution_id);
    if (current.step)
        context_set_string(line, "step", current.step);
    context_set_string(line, "message", message);
    return json_format(line);
}

static char *as_text(const char *stamp, const char *level, const char *message)
{
    g_autoptr(GString) line = g_string_new(NULL);

    g_string_printf(line, "%s %s ", stamp, level);
    if (current.job)
        g_string_append_printf(line, "job=%s ", current.job);
    if (current.execution_id)
        g_string_append_printf(line, "execution=%" PRId64 " ", current.execution_id);
    if (current.step)
        g_string_append_printf(line, "step=%s ", current.step);
    return log_printable(g_string_append(line, message)->str);
}

static void log_line(const char *level, const char *format, va_list args)
{
    g_autofree char *message = g_strdup_vprintf(format, args);
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *stamp = g_date_time_format(now, "%FT%T.%fZ");
    g_autofree char *line = log_style == LOG_PLAIN  ? log_printable(message)
                            : log_style == LOG_JSON ? as_json(stamp, level, message)
                                                    : as_text(stamp, level, message);

    g_mutex_lock(&footer_lock);
    if (footer)
        (void)fprintf(stderr, ERASE_LINE "%s\n" UNWRAPPED, line, footer);
    else
        (void)fprintf(stderr, "%s\n", line);
    g_mutex_unlock(&footer_lock);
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
