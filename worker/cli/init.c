/* `init`: a table and a job file for a file. */
#include "worker/cli/init.h"

#include "core/log.h"
#include "engine/job/arguments.h"
#include "engine/rehearsal.h"
#include "items/write/table/infer.h"
#include "worker/cli/adhoc.h"
#include "worker/cli/report.h"

#include <inttypes.h>
#include <stdio.h>

static json_t *document_for(const Invocation *invocation, const char *path, const char *table, Error **error)
{
    Context *reader = adhoc_file_item(ROLE_READER, path, json_object_get(invocation->flags, "set"), error);

    if (!reader)
        return NULL;
    return adhoc_document("load", table, json_pack("{s{ss}}", "file", "type", "file"),
                          json_pack("{ss so s{ss so}}", "name", "load", "read", reader, "write", "type",
                                    "table", "table", adhoc_literal(table)));
}

static char *infer(Rehearsal *rehearsal, const char *path, const char *table, const char *ignored,
                   Error **error)
{
    Schema *schema = rehearsal->pipeline->schema;
    g_auto(GStrv) names = g_strsplit(ignored ? ignored : "", ",", -1);
    int64_t rejected = 0;

    for (char **name = names; *name; name++) {
        int field = schema_find(schema, *name, NULL);

        if (field >= 0)
            schema->fields[field].dropped = true;
    }
    if (schema->count == 0) {
        error_raise(error, ERROR_FAILED, "%s is empty, so it has no columns to go by", path);
        return NULL;
    }
    g_autoptr(Inference) inference = inference_new(schema);

    while (!rehearsal->pipeline->done) {
        if (!rehearsal_read(rehearsal, error))
            return NULL;
        const Chunk *chunk = rehearsal->chunk;

        if (rejected == 0 && chunk->reject_count > 0)
            log_warn(
                "%s:%" PRIu64 ": %s",
                env_source_name(&rehearsal->pipeline->reader_env, chunk->rows[chunk->rejects->row].source),
                chunk->rows[chunk->rejects->row].line, chunk->rejects->reason);
        rejected += chunk->reject_count;
        inference_add(inference, chunk);
    }
    if (rejected > 0)
        log_warn("records that cannot be read had no say in the types; there are %" PRId64, rejected);
    return inference_statement(inference, table, error);
}

char *init_statement(const Invocation *invocation, const char *path, const char *table, Error **error)
{
    g_autofree char *here = g_get_current_dir();
    g_autoptr(json_t) document = document_for(invocation, path, table, error);
    g_autoptr(Job) job = document ? job_new(document, NULL, here, error) : NULL;
    g_autoptr(json_t) arguments = json_pack("{so}", "file", json_text(path));
    Definition definition = {job, {here}, arguments};
    g_autoptr(Parameters) parameters =
        job ? arguments_resolve(job, arguments, definition.reach, error) : NULL;

    if (!parameters)
        return NULL;
    g_autoptr(Scope) scope = scope_new(&definition, parameters, NULL, 0, 0);
    g_autoptr(Rehearsal) rehearsal = rehearsal_new(scope, NULL, NULL);
    size_t i;
    json_t *note;

    if (!rehearsal_open_input(rehearsal, job->steps->pdata[0], error))
        return NULL;
    json_array_foreach (rehearsal_notes(rehearsal), i, note)
        log_info("%s", json_string_value(note));
    return infer(rehearsal, path, table, context_string(invocation->flags, "ignore"), error);
}

static char *table_for(const char *path)
{
    g_autofree char *stem = g_path_get_basename(path);

    stem[strcspn(stem, ".*?[")] = '\0';
    return inference_name(*stem ? stem : "imported");
}

static ExitStatus init(const Invocation *invocation, Error **error)
{
    const char *path = invocation->arguments[0];
    g_autofree char *table = invocation->arguments[1] ? g_strdup(invocation->arguments[1]) : table_for(path);
    g_autofree char *statement = init_statement(invocation, path, table, error);
    g_autoptr(json_t) document = statement ? document_for(invocation, path, table, error) : NULL;

    if (!document)
        return EXIT_FAILED;
    g_autoptr(json_t) both = json_pack("{ss sO}", "sql", statement, "job", document);
    g_autofree char *job = json_dumps(document, JSON_INDENT(2));

    if (invocation->json)
        print_json(both);
    else
        printf("%s\n%s\n", statement, job);
    return EXIT_COMPLETED;
}

const Command init_command = {
    "init",
    "FILE [TABLE]",
    "Print a CREATE TABLE statement and a job file that fit all of a file.",
    1,
    2,
    (const Flag[]){FLAG_SET("Any setting of the reader, such as encoding=latin1 or header=false."), {0}},
    init,
};
