/* The `table` writer. */
#include "items/write/table/basis.h"
#include "items/write/table/direct.h"
#include "items/write/table/merge.h"
#include "items/write/table/publish.h"
#include "items/write/table/sequences.h"
#include "items/write/table/shrink.h"
#include "items/write/table/staging.h"
#include "items/write/table/staging_plan.h"

typedef struct {
    Env *env;
    Encoder *encoder;
    Tuples lanes[CHUNK_LANES];
    Stage *stage; /* NULL unless the load is staged */
    Direct direct;
} Writer;

static const Setting SETTINGS[] = {
    {"table", SETTING_TEXT, "The table or view, with its schema if that is not on the search path.", true},
    {"mode", SETTING_TEXT,
     "`append` adds rows. `upsert` also updates the rows whose key is there, and `ignore` leaves them. "
     "`replace` makes the input the table's only rows. `sync` does that by key, and touches only what "
     "differs.",
     .fallback = "\"append\"", .choices = "append|upsert|ignore|replace|sync"},
    {"key", SETTING_TEXTS,
     "The columns that tell records apart in `upsert`, `ignore` and `sync`. By default, the "
     "primary key."},
    {"atomic", SETTING_BOOL, "Shows all rows at the end or none, as `replace` and `sync` always do.",
     .fallback = "false"},
    {"ignore", SETTING_TEXTS, "Fields that are not loaded. `*` stands for every field that has no column."},
    {"allow_empty", SETTING_BOOL, "Lets `replace` and `sync` empty the table when the input has no rows.",
     .fallback = "false"},
    {"max_delete", SETTING_ANY,
     "How far `replace` and `sync` may shrink the table: a number of rows, a percentage such as `80%`, or "
     "`unlimited`. By default, a table of 1,000 rows or more may lose half."},
    {"cascade", SETTING_BOOL,
     "Lets `sync` delete rows even if a foreign key then deletes or changes other rows.",
     .fallback = "false"},
    {"drained", SETTING_BOOL,
     "Says that others take rows out of the table, so Tranche draws no conclusion from the rows that it "
     "holds."},
    {.members = CONNECTION_SETTINGS},
    {0},
};

static bool table_check(const Context *settings, Error **error)
{
    if (json_object_get(settings, "key") && g_strcmp0(context_string(settings, "mode"), "append") == 0)
        return error_set(
            error, ERROR_USAGE,
            "\"key\" has no use in mode \"append\"; set \"mode\" to \"upsert\", \"ignore\" or \"sync\"");
    return strstr(context_string_or(settings, "max_delete", ""), "${") ||
           shrink_check_settings(settings, error);
}

static unsigned table_traits(const Context *settings)
{
    Mode mode = load_mode(settings);

    if (mode == MODE_APPEND)
        return TRAIT_TRANSACTION;
    return TRAIT_TRANSACTION | (mode == MODE_IGNORE ? TRAIT_KEYED : TRAIT_OVERWRITES);
}

static bool table_describe(Env *env, Schema *columns, Error **error)
{
    g_autoptr(Target) target =
        target_read(env_transaction(env), context_string(env->settings, "table"), error);
    g_autoptr(json_t) slots = json_array();
    json_t *slot;
    size_t at;

    for (int i = 0; target && i < target->count; i++) {
        if (!target->columns[i].generated)
            slots_add(slots, target->columns[i].name, NULL, target->columns[i].type, -1);
    }
    if (!target || !slots_resolve(slots, env_transaction(env), error))
        return false;
    json_array_foreach (slots, at, slot)
        schema_add(columns, context_string(slot, "field"))->kind = slot_kind(slot);
    return true;
}

static const char *why_in_order(const Load *load)
{
    const Target *target = load->target;
    bool adds = load->mode == MODE_APPEND || load->mode == MODE_REPLACE;

    if (adds && load->env->skipping && context_bool(target->rules, "unique"))
        return "of two records with the same unique key, the later must be the one skipped";
    /* Publishing restores the order of the input. */
    if (load->staged)
        return NULL;
    if (!adds)
        return load->mode == MODE_UPSERT ? "the last record with a key must win"
                                         : "the first record with a key must win";
    if (target->view)
        return "the target is a view";
    if (context_bool(target->rules, "triggers"))
        return "the table has row triggers";
    return load->makes_ids ? "the table generates ids" : NULL;
}

/* The target may have been altered before a restart, and rows that are staged cannot gain a column. */
static bool check_same_columns(Load *load, Error **error)
{
    const char *earlier = context_string(load->env->plan, "columns");
    const char *now =
        load_text(load, "%s (%s)", load->target->qualified, merge_each(load, load->fed, "@", ", "));

    if (earlier && strcmp(earlier, now) != 0)
        return error_set(
            error, ERROR_USAGE,
            "this load began for %s and cannot go on for %s; undo that change, or restart with --from-start",
            earlier, now);
    context_set_string(load->env->plan, "columns", now);
    return true;
}

static bool table_prepare(Env *env, const Chunk *sample, WriterPlan *plan, Error **error)
{
    g_autoptr(Load) load = load_new(env, sample->schema, error);

    if (!load || !shrink_check_settings(env->settings, error) ||
        !encoder_plan(env, load->slots, sample, error) || !sequences_plan(load, error) ||
        !table_basis_plan(load, error))
        return false;
    context_set_bool(env->plan, "tallied", true);
    json_array_append_new(env->host->tables, json_pack("{ss ss}", "table", load->target->qualified, "mode",
                                                       context_string(env->settings, "mode")));
    plan->staged = load->staged;
    plan->in_order = why_in_order(load);
    /* Rising keys go to an index's end, which is far cheaper, only in the last of the ranges that run. */
    plan->uneven = load->target->has_indexes && !load->staged;
    if (load->staged)
        return check_same_columns(load, error) && staging_plan(load, error);
    direct_plan(load);
    return true;
}

static void table_close(void *self)
{
    Writer *writer = self;

    for (int i = 0; i < CHUNK_LANES; i++)
        tuples_clear(&writer->lanes[i]);
    g_clear_pointer(&writer->encoder, encoder_free);
    g_clear_pointer(&writer->stage, stage_close);
    g_free(writer);
}

static void *table_open(Env *env, const Schema *schema, const Context *state, Error **error)
{
    Writer *writer = g_new0(Writer, 1);
    bool staged = json_object_get(env->plan, "staging") != NULL;

    writer->env = env;
    writer->encoder =
        encoder_new(env, json_object_get(env->plan, "slots"), schema, env_transaction(env), error);
    if (writer->encoder && staged)
        writer->stage = stage_open(env, schema, state, error);
    if (!writer->encoder || (staged && !writer->stage))
        g_clear_pointer(&writer, table_close);
    return writer;
}

static bool table_encode(void *self, Chunk *chunk, Error **error)
{
    Writer *writer = self;

    return encoder_run(writer->encoder, chunk, &writer->lanes[chunk->lane], error);
}

static Outcome table_write(void *self, const Chunk *chunk, Span rows, Refusal *refusal, Error **error)
{
    Writer *writer = self;
    Batch batch = {chunk, &writer->lanes[chunk->lane], rows};

    if (batch_row(batch, 0) < 0)
        return WRITE_OK;
    if (writer->stage)
        return stage_write(writer->stage, batch, refusal, error);
    return direct_write(&writer->direct, writer->env, batch, refusal, error);
}

static bool table_flush(void *self, const Chunk *chunk, Context *state, Error **error)
{
    Writer *writer = self;
    Batch batch = {chunk, &writer->lanes[chunk->lane], {0, chunk->count}};

    return writer->stage ? stage_flush(writer->stage, batch, state, error)
                         : direct_flush(writer->env, batch, state, error) &&
                               sequences_pass_batch(writer->env, batch, error);
}

const WriterType table_writer = {
    .item = {"table", "Loads rows into a PostgreSQL table or view.", SETTINGS, table_check, table_traits},
    .describe = table_describe,
    .prepare = table_prepare,
    .open = table_open,
    .encode = table_encode,
    .write = table_write,
    .flush = table_flush,
    .close = table_close,
    .publish = publish_staged,
    .discard = publish_discard,
};
