#include "worker/cli/report.h"

#include "core/effects.h"
#include "core/log.h"
#include "worker/cli/table.h"

#include <inttypes.h>
#include <stdio.h>

static const char *const COUNTS[] = {"read", "written", "filtered", "skipped"};

void print_json(const json_t *value)
{
    g_autofree char *text = json_format(value);

    puts(text);
}

void print_line(const char *format, ...)
{
    va_list args;

    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    g_autofree char *printable = log_printable(text);

    puts(printable);
}

static GDateTime *time_of(const json_t *object, const char *key)
{
    g_autoptr(GTimeZone) local = g_time_zone_new_local();
    const char *text = context_string(object, key);

    return text ? g_date_time_new_from_iso8601(text, local) : NULL;
}

static char *duration_of(const json_t *object)
{
    g_autoptr(GDateTime) start = time_of(object, "started");
    g_autoptr(GDateTime) end =
        context_string(object, "ended") ? time_of(object, "ended") : g_date_time_new_now_utc();
    int64_t ms = start && end ? MAX(0, g_date_time_difference(end, start) / G_TIME_SPAN_MILLISECOND) : -1;

    if (ms < 0)
        return g_strdup("-");
    if (ms < 60000)
        return g_strdup_printf("%.2fs", (double)ms / 1000);
    return g_strdup_printf("%" PRId64 ":%02d:%02d", ms / 3600000, (int)(ms / 60000 % 60),
                           (int)(ms / 1000 % 60));
}

/* The exit code says more than the status only once that is COMPLETED or FAILED. */
static const char *outcome_of(const json_t *object)
{
    Status status = status_parse(context_string(object, "status"));

    return status == STATUS_COMPLETED ? context_string_or(object, "exit_code", "") : status_name(status);
}

static void add_figures(Table *table, const json_t *object)
{
    g_autofree char *duration = duration_of(object);

    table_add(table, "%s", outcome_of(object));
    for (size_t i = 0; i < G_N_ELEMENTS(COUNTS); i++)
        table_add(table, "%" PRId64, context_long(object, COUNTS[i], 0));
    table_add(table, "%s", duration);
}

/* What became of the rows of tables, and what is only staged, as sentences that each start with a space. */
static char *effects_of(const json_t *object)
{
    Effects effects = effects_from_json(object);
    int64_t staged = context_long(object, "staged", 0);
    GString *text = g_string_new(NULL);

    if (effects.inserted || effects.updated || effects.unchanged || effects.deleted)
        g_string_append_printf(
            text, " %" PRId64 " inserted, %" PRId64 " updated, %" PRId64 " unchanged, %" PRId64 " deleted.",
            effects.inserted, effects.updated, effects.unchanged, effects.deleted);
    if (staged)
        g_string_append_printf(text, " %" PRId64 " staged, not published.", staged);
    return g_string_free(text, FALSE);
}

static void print_headline(const json_t *summary)
{
    g_autofree char *duration = duration_of(summary);
    g_autofree char *effects = effects_of(summary);

    print_line("%s, execution %" PRId64 ": %s in %s. %" PRId64 " read, %" PRId64 " written, %" PRId64
               " filtered, %" PRId64 " skipped.%s",
               context_string(summary, "job"), context_long(summary, "execution_id", 0), outcome_of(summary),
               duration, context_long(summary, "read", 0), context_long(summary, "written", 0),
               context_long(summary, "filtered", 0), context_long(summary, "skipped", 0), effects);
}

static void print_steps(const json_t *steps)
{
    g_autoptr(Table) table = table_new("STEP|STATUS|>READ|>WRITTEN|>FILTERED|>SKIPPED|>TIME|WORKER");
    size_t index;
    json_t *step;

    json_array_foreach (steps, index, step) {
        int64_t takeovers = context_long(step, "takeovers", 0);
        g_autofree char *taken =
            takeovers ? g_strdup_printf(" (takeovers: %" PRId64 ")", takeovers) : g_strdup("");

        table_add(table, "%s", context_string(step, "name"));
        add_figures(table, step);
        table_add(table, "%s%s", context_string_or(step, "worker", "-"), taken);
    }
    puts("");
    table_print(table);
}

static char *local_time_of(const json_t *object, const char *key)
{
    g_autoptr(GDateTime) time = time_of(object, key);
    g_autoptr(GDateTime) local = time ? g_date_time_to_local(time) : NULL;

    return local ? g_date_time_format(local, "%F %T") : g_strdup("-");
}

/* `in_list` has each line name its execution. */
static void print_waits(const json_t *summary, bool in_list)
{
    g_autofree char *prefix =
        in_list ? g_strdup_printf("%" PRId64 ": ", context_long(summary, "execution_id", 0)) : g_strdup("");
    size_t index;
    json_t *wait;

    json_array_foreach (json_object_get(summary, "waiting"), index, wait) {
        g_autofree char *since = local_time_of(wait, "since");

        print_line("%s%s is waiting since %s: %s", prefix, context_string_or(wait, "step", "the execution"),
                   since, context_string(wait, "reason"));
    }
}

void report_detail(const json_t *summary)
{
    const json_t *steps = json_object_get(summary, "steps");
    const char *name;
    size_t index;
    json_t *value;

    print_headline(summary);
    json_object_foreach (json_object_get(summary, "parameters"), name, value)
        print_line("  %s=%s", name, json_string_value(value));
    if (json_array_size(steps) > 0)
        print_steps(steps);
    json_array_foreach (steps, index, value) {
        const json_t *notes = json_object_get(value, "notes");
        g_autofree char *effects = effects_of(value);

        if (*effects && json_array_size(steps) > 1 && !strchr(context_string(value, "name"), ':'))
            print_line("%s:%s", context_string(value, "name"), effects);
        for (size_t i = 0; i < json_array_size(notes); i++)
            print_line("%s: %s", context_string(value, "name"), context_string_at(notes, i));
    }
    print_waits(summary, false);
    if (context_string(summary, "exit_message")) {
        puts("");
        print_line("%s", context_string(summary, "exit_message"));
    }
}

void report_list(const json_t *summaries)
{
    g_autoptr(Table) table =
        table_new(">ID|JOB|STATUS|>READ|>WRITTEN|>FILTERED|>SKIPPED|>TIME|CREATED|PARAMETERS");
    size_t index;
    json_t *summary;

    json_array_foreach (summaries, index, summary) {
        g_autofree char *when = local_time_of(summary, "created");
        g_autoptr(GString) parameters = g_string_new(NULL);
        const char *name;
        json_t *value;

        json_object_foreach (json_object_get(summary, "parameters"), name, value)
            g_string_append_printf(parameters, "%s=%s ", name, json_string_value(value));
        table_add(table, "%" PRId64, context_long(summary, "execution_id", 0));
        table_add(table, "%s", context_string(summary, "job"));
        add_figures(table, summary);
        table_add(table, "%s", when);
        table_add(table, "%s", parameters->str);
    }
    table_print(table);
    json_array_foreach (summaries, index, summary)
        print_waits(summary, true);
}

ExitStatus report_end(const json_t *summary, bool json, bool misdefined)
{
    Status status = status_parse(context_string(summary, "status"));
    int64_t id = context_long(summary, "execution_id", 0);
    bool nothing_to_do = g_strcmp0(context_string(summary, "exit_code"), EXIT_NOOP) == 0;
    bool remembered = !json_is_false(json_object_get(summary, "remembered"));

    if (context_string(summary, "exit_message"))
        log_warn("tranche: %s", context_string(summary, "exit_message"));
    if (context_string(summary, "left_over"))
        log_warn("%s", context_string(summary, "left_over"));
    if (json)
        print_json(summary);
    else if (!nothing_to_do)
        print_headline(summary);
    (void)fflush(stdout);
    if (remembered && context_long(summary, "skipped", 0) > 0)
        log_info("`tranche rejects %" PRId64 "` lists the skipped records.", id);
    if (status == STATUS_COMPLETED)
        return nothing_to_do ? EXIT_ALREADY_COMPLETE : EXIT_COMPLETED;
    /* Its message names the ways on. */
    if (g_strcmp0(context_string(summary, "exit_code"), EXIT_REFUSED) == 0)
        return EXIT_USAGE;
    if (status == STATUS_FAILED && misdefined) {
        log_info("Correct that, and then give the command again.");
        return EXIT_USAGE;
    }
    if (remembered)
        log_info("The same command, or `tranche restart %" PRId64 "`, goes on from the last commit.", id);
    else
        log_info("The same command starts from the beginning; what this one committed to a table stays.");
    return status == STATUS_STOPPED ? EXIT_STOPPED : EXIT_FAILED;
}
