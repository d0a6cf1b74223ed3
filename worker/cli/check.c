/* `check`: validates a job and its tables, and previews its first rows without writing any. */
#include "core/log.h"
#include "engine/job/arguments.h"
#include "engine/rehearsal.h"
#include "worker/cli/launching.h"
#include "worker/cli/report.h"
#include "worker/cli/table.h"

#include <inttypes.h>

#define SHOWN_ROWS 10
#define SHOWN_CHARACTERS 40

typedef struct {
    const Config *config;
    const Scope *scope;
    bool has_parameters; /* all that the job needs */
    bool prepared_for;   /* an earlier step may make the tables and files that this one needs */
} Check;

static json_t *row_of(const Chunk *chunk, uint32_t row)
{
    json_t *values = json_array();

    for (uint32_t i = 0; i < chunk->width; i++) {
        Cell cell = chunk_cells(chunk, row)[i];
        g_autofree char *text = cell_is_null(cell) ? NULL : g_strndup(chunk_text(chunk, cell), cell.len);

        if (!chunk->schema->fields[i].dropped)
            json_array_append_new(values, json_text(text));
    }
    return values;
}

static json_t *preview_of(const Rehearsal *rehearsal)
{
    const Chunk *chunk = rehearsal->chunk;
    json_t *fields = json_array();
    json_t *rows = json_array();
    json_t *rejects = json_array();
    int filtered = 0;

    for (uint32_t i = 0; i < chunk->width; i++) {
        if (!chunk->schema->fields[i].dropped)
            json_array_append_new(fields, json_text(chunk->schema->fields[i].name));
    }
    for (uint32_t i = 0; i < chunk->count; i++) {
        filtered += chunk->rows[i].fate == ROW_FILTERED;
        if (chunk->rows[i].fate == ROW_LIVE && json_array_size(rows) < SHOWN_ROWS)
            json_array_append_new(rows, row_of(chunk, i));
    }
    for (const Reject *reject = chunk->rejects;
         json_array_size(rejects) < MIN(chunk->reject_count, SHOWN_ROWS); reject++) {
        const Row *row = &chunk->rows[reject->row];

        json_array_append_new(rejects,
                              json_pack("{ss sI so so}", "source",
                                        env_source_name(&rehearsal->pipeline->reader_env, row->source),
                                        "line", (json_int_t)row->line, "column", json_text(reject->column),
                                        "reason", json_text(reject->reason)));
    }
    return json_pack("{si si si sb so so so so}", "read", (int)chunk->count, "filtered", filtered, "rejected",
                     (int)chunk->reject_count, "whole_input", rehearsal->pipeline->done, "notes",
                     json_deep_copy(rehearsal_notes(rehearsal)), "fields", fields, "rows", rows, "rejects",
                     rejects);
}

/* Adds "preview", or "unchecked" with the reason why there is none. */
static bool check_step(const Check *check, const Step *step, json_t *report, Error **error)
{
    const RepoSettings *repo = &check->config->repo;
    g_autoptr(Rehearsal) rehearsal = rehearsal_new(check->scope, repo->conninfo, repo->schema);
    g_autoptr(Error) cause = NULL;

    if (!rehearsal_find_target(rehearsal, step, &cause) || !rehearsal_open_input(rehearsal, step, &cause)) {
        bool lacks_parameter = !check->has_parameters && error_is(cause, ERROR_NOT_FOUND);

        if (!lacks_parameter && (!check->prepared_for || error_is(cause, ERROR_DISCONNECTED)))
            return error_pass(error, &cause);
        json_object_set_new(
            report, "unchecked",
            json_sprintf("%s%s", lacks_parameter ? "" : "it may need an earlier step: ", cause->message));
        return true;
    }
    if (!rehearsal_read(rehearsal, error) || !rehearsal_convert(rehearsal, error))
        return false;
    json_object_set_new(report, "preview", preview_of(rehearsal));
    return rehearsal->chunk->reject_count <= rehearsal->settings->skip_limit ||
           error_set(error, ERROR_FAILED,
                     "more records would be rejected than its skip limit of %" PRId64 " allows",
                     rehearsal->settings->skip_limit);
}

static void print_rows(const json_t *preview)
{
    g_autoptr(GString) titles = g_string_new(NULL);
    size_t i;
    size_t j;
    json_t *row;
    json_t *value;

    json_array_foreach (json_object_get(preview, "fields"), i, value) {
        g_autofree char *title = g_strdelimit(log_printable(json_string_value(value)), "|>", '_');

        g_string_append_printf(titles, "%s%s", i ? "|" : "", *title ? title : " ");
    }
    g_autoptr(Table) table = table_new(titles->str);

    json_array_foreach (json_object_get(preview, "rows"), i, row) {
        json_array_foreach (row, j, value) {
            const char *text = json_is_null(value) ? "NULL" : json_string_value(value);
            bool cut = g_utf8_strlen(text, -1) > SHOWN_CHARACTERS;

            table_add(table, "%.*s%s",
                      cut ? (int)(g_utf8_offset_to_pointer(text, SHOWN_CHARACTERS) - text) : INT_MAX, text,
                      cut ? "..." : "");
        }
    }
    if (i > 0 && titles->len > 0)
        table_print(table);
}

static void print_step(const json_t *report)
{
    const json_t *preview = json_object_get(report, "preview");
    const char *name = context_string(report, "name");
    size_t i;
    json_t *each;

    if (context_string(report, "unchecked"))
        print_line("step \"%s\": not previewed: %s", name, context_string(report, "unchecked"));
    if (!preview)
        return;
    print_line(
        "step \"%s\": of %s %" PRId64 " records, %" PRId64 " would be filtered and %" PRId64 " rejected",
        name, context_bool(preview, "whole_input") ? "all" : "the first", context_long(preview, "read", 0),
        context_long(preview, "filtered", 0), context_long(preview, "rejected", 0));
    json_array_foreach (json_object_get(preview, "notes"), i, each)
        print_line("%s", json_string_value(each));
    print_rows(preview);
    json_array_foreach (json_object_get(preview, "rejects"), i, each) {
        const char *column = context_string(each, "column");
        g_autofree char *which = column ? g_strdup_printf("column \"%s\": ", column) : g_strdup("");

        print_line("%s:%" PRId64 ": %s%s", context_string(each, "source"), context_long(each, "line", 0),
                   which, context_string(each, "reason"));
    }
}

static bool has_steps(const Flow *flow)
{
    return flow && flow->len > 0;
}

static bool check_steps(Check *check, const Job *job, json_t *reports, Error **error)
{
    check->prepared_for = has_steps(job->hooks[HOOK_BEFORE]);
    for (guint i = 0; i < job->steps->len; i++) {
        const Step *step = job->steps->pdata[i];
        const Context *writer = step_item(step, "write");

        check->prepared_for |= step_item(step, "task") || has_steps(step->hooks[HOOK_BEFORE]);
        if (!writer)
            continue;
        json_t *report = json_pack("{ss}", "name", step->name);

        json_array_append_new(reports, report);
        if (!check_step(check, step, report, error)) {
            error_prefix(error, "step \"%s\": ", step->name);
            return false;
        }
        check->prepared_for |= g_strcmp0(context_string(writer, "type"), "table") != 0;
    }
    return true;
}

static ExitStatus check(const Invocation *invocation, Error **error)
{
    g_autoptr(Job) job = find_job(invocation->config, invocation->arguments[0], error);
    g_autoptr(json_t) arguments = job ? parse_arguments(invocation->arguments + 1, error) : NULL;
    g_autofree char *here = g_get_current_dir();
    Definition definition = {job, {here}, arguments};
    bool given = json_object_size(arguments) > 0;
    g_autoptr(Parameters) resolved =
        arguments ? arguments_resolve(job, arguments, definition.reach, given ? error : NULL) : NULL;

    if (!arguments || (given && !resolved))
        return EXIT_USAGE;
    g_autoptr(Parameters) none = parameters_new();
    g_autoptr(Scope) scope = scope_new(&definition, resolved ? resolved : none, NULL, 0, 0);
    g_autoptr(json_t) result = json_pack("{ss s[]}", "job", job->name, "steps");
    json_t *reports = json_object_get(result, "steps");
    bool valid = check_steps(&(Check){invocation->config, scope, resolved != NULL}, job, reports, error);

    context_set_bool(result, "valid", valid);
    context_set_string(result, "error", valid ? NULL : (*error)->message);
    if (invocation->json)
        print_json(result);
    for (size_t i = 0; !invocation->json && i < json_array_size(reports); i++)
        print_step(json_array_get(reports, i));
    if (!invocation->json && valid)
        print_line("Job \"%s\" is valid. Nothing was written.", job->name);
    return EXIT_COMPLETED;
}

const Command check_command = {
    "check",
    "JOB [name=value ...]",
    "Validate a job and its tables, and preview its first rows without writing any.",
    1,
    -1,
    NULL,
    check,
};
