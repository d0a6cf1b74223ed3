#include "worker/progress.h"

#include "core/log.h"
#include "core/status.h"

#include <inttypes.h>

#define BAR_CELLS 20

/* The last to have started, partitions aside. */
static const json_t *running_step(const json_t *summary)
{
    const json_t *running = NULL;
    size_t index;
    json_t *step;

    json_array_foreach (json_object_get(summary, "steps"), index, step) {
        if (status_is_running(status_parse(context_string(step, "status"))) &&
            !strchr(context_string(step, "name"), ':'))
            running = step;
    }
    return running;
}

static void append_bar(GString *line, double share)
{
    g_string_append_c(line, ' ');
    for (int cell = 0; cell < BAR_CELLS; cell++)
        g_string_append(line, cell < (int)(share * BAR_CELLS) ? "█" : "░");
    g_string_append_printf(line, " %2d%%", (int)(share * 100));
}

static void append_amount(GString *line, double amount, const char *unit)
{
    if (amount >= 1e6)
        g_string_append_printf(line, "  %.2fM%s", amount / 1e6, unit);
    else if (amount >= 1e4)
        g_string_append_printf(line, "  %.0fk%s", amount / 1e3, unit);
    else
        g_string_append_printf(line, "  %.0f%s", amount, unit);
}

char *progress_line(Progress *progress, const json_t *summary, int64_t now_us)
{
    const json_t *step = running_step(summary);

    if (!step)
        return NULL;
    g_autofree char *name = log_printable(context_string(step, "name"));
    const json_t *known = json_object_get(step, "progress");
    double share = json_number_value(known);
    int64_t read = context_long(step, "read", 0);
    GString *line = g_string_new(name);

    /* What an earlier execution committed shows only once the share is known, and is no part of the rate. */
    if (strcmp(progress->step, name) != 0 || progress->read == 0) {
        *progress = (Progress){"", now_us, read, share};
        g_strlcpy(progress->step, name, sizeof progress->step);
    }
    double seconds = (double)(now_us - progress->since_us) / G_TIME_SPAN_SECOND;

    if (json_is_number(known))
        append_bar(line, share);
    if (read > 0)
        append_amount(line, (double)read, " read");
    if (read > progress->read)
        append_amount(line, (double)(read - progress->read) / seconds, "/s");
    if (share > progress->share) {
        int64_t left = (int64_t)(seconds * (1 - share) / (share - progress->share) + 0.5);

        g_string_append_printf(line, "  %" PRId64 ":%02d left", left / 60, (int)(left % 60));
    }
    return g_string_free(line, FALSE);
}
