/* What follows from the twins of an execution's files: nothing to do, files to leave out, or a question. */
#include "engine/provenance/identity.h"

#include "engine/provenance/tables.h"

#include <inttypes.h>

static const Job *job_of(const Identity *identity)
{
    return identity->work->scope->definition->job;
}

static Duplicates duplicates_for(const Identity *identity, const json_t *file)
{
    return duplicates_of(identity->work, context_string(file, "parameter"));
}

/* Version 2 knew only a whole pattern, which is then the twin of each of its files. */
static bool is_whole_pattern(const Identity *identity, const json_t *file, const json_t *twin)
{
    return json_equal(
        json_object_get(twin, "name"),
        json_object_get(json_object_get(identity->wholes, context_string(file, "parameter")), "pattern"));
}

/* The file's twin, if that stands for it. To a job that only converts or sends a file, the name matters too.
 */
static const json_t *twin_of(const Identity *identity, const json_t *file)
{
    const Job *job = job_of(identity);
    const json_t *twin = json_object_get(file, "twin");
    bool loads = job_appends(job) || job_overwrites(job);

    if (!twin || is_whole_pattern(identity, file, twin) ||
        (inputs_agree(file, twin, "name") && inputs_agree(file, twin, "stamp")))
        return twin;
    if (loads && context_bool(twin, "empty"))
        return NULL;
    return inputs_agree(file, twin, "name") || (loads && duplicates_for(identity, file) != DUPLICATES_LOAD)
               ? twin
               : NULL;
}

/* Whether every file has a twin and, unless the job appends, one instance loaded just these together. */
static bool all_are_known(const Identity *identity)
{
    const json_t *first = twin_of(identity, json_array_get(identity->files, 0));
    size_t index;
    json_t *file;

    json_array_foreach (identity->files, index, file) {
        const json_t *twin = twin_of(identity, file);
        const json_t *whole = json_object_get(identity->wholes, context_string(file, "parameter"));
        int64_t count = context_long(whole, "count", 0);

        if (!twin || (!job_appends(job_of(identity)) && (!inputs_agree(twin, first, "job_instance_id") ||
                                                         context_long(twin, "among", count) != count)))
            return false;
    }
    return first != NULL;
}

/* Whether their twins are as many files, in the same order. Of two records with one key, the last wins. */
static bool come_in_the_same_order(const Identity *identity)
{
    int64_t previous = 0;
    size_t index;
    json_t *file;

    json_array_foreach (identity->files, index, file) {
        const json_t *twin = twin_of(identity, file);
        int64_t id = context_long(twin, "file_id", 0);

        if (id <= previous && !is_whole_pattern(identity, file, twin))
            return false;
        previous = id;
    }
    return true;
}

static bool have_records(const Identity *identity)
{
    size_t index;
    json_t *file;

    json_array_foreach (identity->files, index, file) {
        if (!context_bool(twin_of(identity, file), "empty"))
            return true;
    }
    return false;
}

static json_t *tables_of_twin(const json_t *twin)
{
    json_t *tables = json_object();
    const char *id;
    json_t *link;

    json_object_foreach (json_object_get(twin, "loads"), id, link)
        json_object_update(tables, json_object_get(link, "tables"));
    return tables;
}

/* Sets *stands if what the twin's instance did is what this execution would do. */
static bool check_stands(const Identity *identity, const json_t *twin, const json_t *tables, json_t *manners,
                         bool *stands, Error **error)
{
    size_t index;
    json_t *table;

    if (!job_overwrites(job_of(identity))) {
        g_autoptr(json_t) earlier = tables_of_twin(twin);

        /* Another table that has rows may be the same one, renamed. */
        *stands = !(tables_differ(earlier, manners) && tables_are_all(tables, "empty"));
        return true;
    }
    if (!tables_loaded_last(identity->work, manners, context_long(twin, "job_instance_id", 0), stands, error))
        return false;
    *stands &= come_in_the_same_order(identity);
    json_array_foreach (tables, index, table)
        *stands &= !context_bool(table, "empty") || context_bool(table, "drained") || !have_records(identity);
    return true;
}

static void conclude_noop(Identity *identity, const json_t *tables, Ending *ending)
{
    const json_t *file = json_array_get(identity->files, 0);
    const json_t *twin = twin_of(identity, file);
    g_autoptr(GString) message = g_string_new("already complete: ");
    size_t count = json_array_size(identity->files);

    if (count > 1)
        g_string_append_printf(message, "all %zu files were loaded before; ", count);
    if (json_object_get(twin, "job_execution_id"))
        g_string_append_printf(message, "execution %" PRId64, context_long(twin, "job_execution_id", 0));
    else
        g_string_append(message, "an earlier execution");
    if (inputs_agree(file, twin, "name"))
        g_string_append_printf(message, " loaded this content from %s", context_string(twin, "name"));
    else
        g_string_append_printf(message, " loaded the content of %s from %s", context_string(file, "name"),
                               context_string(twin, "name"));
    if (tables_are_all(tables, "empty") && have_records(identity))
        g_string_append_printf(message, ", though the table %s is now empty",
                               context_string(json_array_get(tables, 0), "table"));
    g_string_append(message, "; pass --again to load it anew");
    if (count == 1 && !inputs_agree(file, twin, "name"))
        context_set_string(identity->exported, DUPLICATE_OF, context_string(twin, "name"));
    ending_set(ending, STATUS_COMPLETED, EXIT_NOOP, message->str);
}

static bool judge_known(Identity *identity, Ending *ending, Error **error)
{
    g_autoptr(json_t) manners = json_object();
    g_autoptr(json_t) tables = tables_of_job(identity->work, manners, error);
    bool stands = false;

    if (!tables || !check_stands(identity, twin_of(identity, json_array_get(identity->files, 0)), tables,
                                 manners, &stands, error))
        return false;
    if (stands)
        conclude_noop(identity, tables, ending);
    return true;
}

static const char *state_of(const Identity *identity, const json_t *file, json_t *digests)
{
    const char *digest = context_string(file, "digest");
    g_autofree char *key = digest ? g_strconcat(digest, context_string(file, "parameter"), NULL) : NULL;
    bool is_copy = key && json_object_get(digests, key);

    if (key)
        json_object_set_new(digests, key, json_true());
    if (duplicates_for(identity, file) == DUPLICATES_LOAD)
        return "given";
    if (twin_of(identity, file))
        return "duplicate";
    if (json_object_size(json_object_get(file, "loads")) > 0)
        return "given";
    if (is_copy)
        return "copy";
    return !json_object_get(file, "twin") && (context_bool(file, "doubt") || context_bool(file, "in_doubt"))
               ? "doubtful"
               : "given";
}

static void refuse_doubtful(const Identity *identity, const json_t *file, Ending *ending)
{
    const char *job = job_of(identity)->name;
    g_autofree char *quoted = strpbrk(job, " '\"") ? g_shell_quote(job) : g_strdup(job);
    g_autofree char *message = g_strdup_printf(
        "%s %s. `tranche files %s --adopt` counts the files as loaded as they are now, or with --name TEXT "
        "only "
        "some; launch the job again after that. Or `--duplicates load` loads them all",
        context_string(file, "name"),
        context_bool(file, "purged") ? "has the content of a file that an earlier version of Tranche loaded, "
                                       "and whose history is purged"
                                     : "is in a pattern that an earlier version of Tranche loaded, without a "
                                       "digest for each file, and that has changed since",
        quoted);

    ending_set(ending, STATUS_FAILED, EXIT_REFUSED, message);
}

static bool is_read(const Identity *identity, const json_t *file)
{
    const GPtrArray *steps = job_of(identity)->steps;
    const Parameter *parameter =
        parameters_find(identity->work->lease->parameters, context_string(file, "parameter"));

    for (guint i = 0; i < steps->len; i++) {
        if (step_reads(steps->pdata[i], parameter))
            return true;
    }
    return false;
}

static bool mark_files(Identity *identity, Ending *ending, Error **error)
{
    g_autoptr(json_t) digests = json_object();
    bool leaves_out = false;
    size_t index;
    json_t *file;

    json_array_foreach (identity->files, index, file) {
        const json_t *whole = json_object_get(identity->wholes, context_string(file, "parameter"));

        context_set_string(file, "state", state_of(identity, file, digests));
        if (input_has_state(file, "doubtful") && !ending->exit_code)
            refuse_doubtful(identity, file, ending);
        if (leaves_out || !input_has_state(file, "duplicate") || context_long(whole, "count", 1) == 1)
            continue;
        leaves_out = is_read(identity, file);
        if (!leaves_out)
            return error_set(error, ERROR_REFUSED,
                             "%s was loaded before, and only a reader can leave it out of a pattern; move it "
                             "away, or pass `--duplicates load` to load it again",
                             context_string(file, "name"));
    }
    return true;
}

/* What only the lookups needed. */
static void forget_twins(Identity *identity, bool noop)
{
    size_t index;
    json_t *file;

    json_array_foreach (identity->files, index, file) {
        json_object_del(file, "twin");
        if (noop)
            context_set_string(file, "state", "duplicate");
    }
}

bool twins_judge(Identity *identity, Ending *ending, Error **error)
{
    bool may_be_noop = !identity->work->lease->again && !identity->bound &&
                       job_state_published(identity->state) == 0 && all_are_known(identity);

    if (may_be_noop && !judge_known(identity, ending, error))
        return false;
    bool noop = ending->exit_code != NULL;

    if (!noop && !identity->bound && job_appends(job_of(identity)) && !mark_files(identity, ending, error))
        return false;
    forget_twins(identity, noop);
    return true;
}
