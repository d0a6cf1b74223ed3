#include "items/read/files.h"

#include "items/host.h"
#include "items/read/control.h"
#include "items/read/files_pass.h"
#include "items/read/inspect.h"
#include "items/read/record_starts.h"
#include "items/read/spelling.h"

const Setting FILE_SETTINGS[] = {
    {"path", SETTING_PATH,
     "The file, or a pattern with `*`, `?` or `[...]` whose files are read in the order of their names. "
     "Files compressed with gzip or zstd are read directly.",
     .required = true},
    {"encoding", SETTING_TEXT,
     "The character encoding, by any name that iconv knows, such as `windows-1252` or `UTF-16`.",
     .fallback = "\"UTF-8\""},
    {"partition_by", SETTING_TEXT,
     "With `size`, partitions get equal shares of the input, cut between any two records. With `file`, each "
     "file is one partition, however many were asked for.",
     .fallback = "\"size\"", .choices = "size|file"},
    {.members = SPELLING_SETTINGS},
    {0},
};

const char *files_encoding(const Context *settings)
{
    const char *encoding = context_string(settings, "encoding");

    return g_ascii_strcasecmp(encoding, "UTF-8") == 0 || g_ascii_strcasecmp(encoding, "UTF8") == 0 ? NULL
                                                                                                   : encoding;
}

bool files_check(const Context *settings, Error **error)
{
    const char *encoding = files_encoding(settings);

    return !encoding || strstr(encoding, "${") || encoding_check(encoding, error);
}

unsigned files_traits(const Context *settings)
{
    return TRAIT_PINNED | TRAIT_FILES |
           (json_object_get(json_object_get(settings, "control"), "header") ? TRAIT_EXPORTS : 0);
}

json_t *files_entry(const Env *env, size_t index)
{
    return json_array_get(json_object_get(env->plan, "files"), index);
}

const char *files_name(const Env *env, size_t index)
{
    return context_string_at(json_object_get(env->plan, "sources"), index);
}

size_t files_count(const Env *env)
{
    return json_array_size(json_object_get(env->plan, "files"));
}

Mark files_start(const Context *file)
{
    return (Mark){context_long(file, "offset", 0), context_long(file, "line", 1)};
}

Cursor *files_cursor(const Env *env, size_t index, Mark mark, Error **error)
{
    Source source = {files_name(env, index), context_string(files_entry(env, index), "stamp"),
                     files_encoding(env->settings), env->host->input_start};

    return cursor_open(&source, mark, error);
}

bool files_go_on(const Env *env, Error **error)
{
    return !env_stopping(env) || error_set(error, ERROR_STOPPED, "stopped while reading the input");
}

/* Moves past a byte-order mark and the lines that the job wants left out. */
static bool skip_preamble(const Env *env, Cursor *cursor, Error **error)
{
    Window start;
    Record line = {0};

    if (!cursor_peek(cursor, strlen(UTF8_BOM) + 1, &start, error))
        return false;
    if (text_starts_with(start.at, (size_t)(start.end - start.at), UTF8_BOM))
        cursor_drop(cursor, strlen(UTF8_BOM));
    if (cursor->mark.offset == start.end - start.at)
        env_note(env, "%s is empty", cursor->source.name);
    for (int64_t left = context_long(env->settings, "skip_lines", 0); left > 0 && line.kind != RECORD_NONE;
         left--) {
        if (!cursor_next(cursor, frame_line, NULL, &line, error))
            return false;
    }
    return true;
}

static bool survey(const Format *format, void *state, Env *env, Cursor *cursor, Error **error)
{
    Context *file = files_entry(env, files_count(env) - 1);

    if (!skip_preamble(env, cursor, error) || !control_pass_header(format, state, env, cursor, file, error) ||
        !format->survey(state, cursor, file, error))
        return false;
    context_set_long(file, "offset", cursor->mark.offset);
    context_set_long(file, "line", cursor->mark.line);
    return true;
}

static bool plan_file(const Format *format, void *state, Env *env, const BlobInfo *info, Error **error)
{
    size_t index = files_count(env);

    json_array_append_new(json_object_get(env->plan, "sources"), json_text(info->name));
    json_array_append_new(json_object_get(env->plan, "files"), json_pack("{ss}", "stamp", info->stamp));

    g_autoptr(Cursor) cursor = files_cursor(env, index, (Mark){0, 1}, error);
    g_autoptr(Error) cause = NULL;

    if (!cursor || !inspect_signature(cursor, error))
        return false;
    /* The wrong encoding explains whatever else is amiss, so it is reported first. */
    if (!survey(format, state, env, cursor, &cause))
        return (error_is(cause, ERROR_DISCONNECTED) || files_inspect(env, &cursor->source, info, error)) &&
               error_pass(error, &cause);
    return files_pass(format, state, env, &cursor->source, info, error) &&
           fields_check_count(info->name, json_array_size(fields_of(env)), error) &&
           control_export_header(format, state, env, index, error);
}

/* A file of rejects is to load with the same settings. */
static void describe_rejects(const Env *env)
{
    int64_t skipped =
        MIN(context_long(env->settings, "skip_lines", 0), files_start(files_entry(env, 0)).line);
    g_autofree char *lines = g_strnfill((gsize)skipped, '\n');
    g_autofree char *header = g_strconcat(lines, context_string(env->plan, "header"), NULL);

    context_set_string(env->plan, "header", *header ? header : NULL);
    context_set_string(env->plan, "encoding", files_encoding(env->settings));
}

/* Takes the files that are left out off the list. */
static void begin_inputs(Host *host, GPtrArray *files)
{
    int64_t size = 0;

    for (guint i = files->len; i-- > 0;) {
        const BlobInfo *info = files->pdata[i];

        if (host->selected && !json_object_get(host->selected, info->name))
            g_ptr_array_remove_index(files, i);
        else
            size += info->size;
    }
    json_array_clear(host->inputs);
    if (!host->input_start)
        host->input_start = blob_cache_new();
    g_clear_pointer(&host->record_starts, record_starts_free);
    if (!host->one_partition)
        host->record_starts = record_starts_new(size);
}

bool files_plan(const Format *format, Env *env, Error **error)
{
    g_autoptr(GPtrArray) found = blob_list(context_string(env->settings, "path"), error);

    if (!found)
        return false;
    json_object_update_new(env->plan, json_pack("{s[] s[]}", "sources", "files"));
    begin_inputs(env->host, found);

    void *state = format->open(env, error);
    bool ok = state != NULL;

    for (guint i = 0; ok && i < found->len; i++)
        ok = plan_file(format, state, env, found->pdata[i], error);
    if (ok && files_count(env) == 0)
        format->name_fields(state);
    if (state)
        format->close(state);
    fields_settle(env);
    describe_rejects(env);
    return ok;
}
