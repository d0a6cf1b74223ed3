#include "engine/job/definition.h"

#include "items/registry.h"

typedef struct {
    Definition definition;
    char *text;
    json_t *document;
    Job *job;
} ParsedDefinition;

/* A slot meets one definition again and again: in its work, in the decision that follows, and in each
 * partition. */
static GPrivate last_parsed = G_PRIVATE_INIT((GDestroyNotify)definition_free);

static const char *const DUPLICATES_NAMES[] = {[DUPLICATES_LOAD] = "load", [DUPLICATES_SKIP] = "skip"};

const char *duplicates_name(Duplicates duplicates)
{
    return DUPLICATES_NAMES[duplicates];
}

Duplicates duplicates_parse(const char *name)
{
    Duplicates duplicates = DUPLICATES_SKIP;

    while (duplicates > DUPLICATES_ASK && g_strcmp0(name, DUPLICATES_NAMES[duplicates]) != 0)
        duplicates--;
    return duplicates;
}

char *definition_format(const Definition *definition)
{
    const Job *job = definition->job;
    g_autoptr(json_t) document =
        json_pack("{sO so so so sb sO sb}", "job", job->document, "file", json_text(job->file), "folder",
                  json_text(job->folder), "base", json_text(definition->reach.base), "confined",
                  definition->reach.confined, "given", definition->given, "restart", definition->restart);

    context_set_string(document, "buckets", definition->reach.buckets);
    context_set_string(document, "arrived_at", definition->arrival.path);
    context_set_string(document, "located_at", definition->arrival.location);
    context_set_bool(document, "from_start", definition->from_start);
    context_set_bool(document, "resume", definition->resume);
    context_set_string(document, "duplicates", duplicates_name(definition->duplicates));
    context_set_bool(document, "created", definition->created);
    context_set_long(document, "least_skip_limit", definition->least_skip_limit);
    return json_format(document);
}

static ParsedDefinition *parse(const char *text, Error **error)
{
    g_autoptr(json_t) document = json_parse(text, strlen(text), error);
    Job *job = document ? job_restore(json_object_get(document, "job"), context_string(document, "file"),
                                      context_string(document, "folder"), error)
                        : NULL;

    if (!job) {
        error_prefix(error, "the stored job cannot be read by this version of Tranche: ");
        return NULL;
    }
    ParsedDefinition *parsed = g_atomic_rc_box_new(ParsedDefinition);

    *parsed = (ParsedDefinition){
        {job,
         {context_string(document, "base"), context_bool(document, "confined"),
          context_string(document, "buckets")},
         json_object_get(document, "given"),
         context_bool(document, "restart"),
         {context_string(document, "arrived_at"), context_string(document, "located_at")},
         .from_start = context_bool(document, "from_start"),
         .resume = context_bool(document, "resume"),
         .duplicates = duplicates_parse(context_string(document, "duplicates")),
         .created = context_bool(document, "created"),
         .least_skip_limit = context_long(document, "least_skip_limit", 0)},
        g_strdup(text),
        json_incref(document),
        job,
    };
    return parsed;
}

Definition *definition_parse(const char *text, Error **error)
{
    ParsedDefinition *parsed = g_private_get(&last_parsed);

    if (!parsed || strcmp(parsed->text, text) != 0) {
        parsed = parse(text, error);
        g_private_replace(&last_parsed, parsed);
    }
    return parsed ? &((ParsedDefinition *)g_atomic_rc_box_acquire(parsed))->definition : NULL;
}

static void clear_parsed(void *memory)
{
    ParsedDefinition *parsed = memory;

    job_unref(parsed->job);
    json_decref(parsed->document);
    g_free(parsed->text);
}

void definition_free(Definition *definition)
{
    g_atomic_rc_box_release_full(definition, clear_parsed);
}

const char *definition_locate(const Definition *definition, const char *path)
{
    const Arrival *arrival = &definition->arrival;

    return arrival->location && g_strcmp0(path, arrival->path) == 0 ? arrival->location : path;
}

char *definition_rename(const Definition *definition, const char *text)
{
    GString *renamed = g_string_new(text);

    if (definition->arrival.location)
        g_string_replace(renamed, definition->arrival.location, definition->arrival.path, 0);
    return g_string_free(renamed, FALSE);
}

bool job_identifies_file(const Job *job, const Parameter *parameter)
{
    const json_t *declared = job_declaration(job, parameter->name);

    return parameter->identifying && g_strcmp0(context_string(declared, "type"), "file") == 0;
}

bool job_appends(const Job *job)
{
    for (guint i = 0; i < job->steps->len; i++) {
        if (step_appends(job->steps->pdata[i]))
            return true;
    }
    return false;
}

bool job_needs_order(const Job *job)
{
    const unsigned both = TRAIT_TRANSACTION | TRAIT_OVERWRITES;

    for (guint i = 0; i < job->steps->len; i++) {
        if ((item_traits(ROLE_WRITER, step_item(job->steps->pdata[i], "write")) & both) == both)
            return true;
    }
    return false;
}

bool job_overwrites(const Job *job)
{
    return job_needs_order(job) && !job_appends(job);
}
