/* The `sql` writer: one statement for each row, in a pipeline. */
#include "items/statement.h"
#include "items/write/table/parameters.h"
#include "items/write/table/send.h"

typedef struct {
    Env *env;
    Statement *statement;
    Encoder *encoder;
    Tuples lanes[CHUNK_LANES];
} Writer;

static const Setting SETTINGS[] = {
    {"sql", SETTING_LITERAL,
     "One statement, run for each row. In it, `:name` is the field of that name, or else the job's "
     "parameter.",
     true},
    {.members = CONNECTION_SETTINGS},
    {0},
};

static unsigned sql_traits(const Context *settings G_GNUC_UNUSED)
{
    return TRAIT_TRANSACTION;
}

static bool sql_prepare(Env *env, const Chunk *sample, WriterPlan *plan, Error **error)
{
    g_autoptr(json_t) slots = parameters_slots(env, sample->schema, env_transaction(env), NULL, error);

    plan->in_order = "a statement may depend on the order of the rows";
    return slots && encoder_plan(env, slots, sample, error);
}

static void sql_close(void *self)
{
    Writer *writer = self;

    for (int i = 0; i < CHUNK_LANES; i++)
        tuples_clear(&writer->lanes[i]);
    g_clear_pointer(&writer->statement, statement_free);
    g_clear_pointer(&writer->encoder, encoder_free);
    g_free(writer);
}

static void *sql_open(Env *env, const Schema *schema, const Context *state G_GNUC_UNUSED, Error **error)
{
    Writer *writer = g_new0(Writer, 1);

    writer->env = env;
    writer->statement = statement_parse(context_string(env->settings, "sql"), error);
    if (writer->statement)
        writer->encoder =
            encoder_new(env, json_object_get(env->plan, "slots"), schema, env_transaction(env), error);
    if (!writer->encoder)
        g_clear_pointer(&writer, sql_close);
    return writer;
}

static bool sql_encode(void *self, Chunk *chunk, Error **error)
{
    Writer *writer = self;

    return encoder_run(writer->encoder, chunk, &writer->lanes[chunk->lane], error);
}

static Outcome sql_write(void *self, const Chunk *chunk, Span rows, Refusal *refusal, Error **error)
{
    Writer *writer = self;

    return send_each(env_transaction(writer->env), writer->statement->text,
                     json_object_get(writer->env->plan, "slots"),
                     (Batch){chunk, &writer->lanes[chunk->lane], rows}, refusal, error);
}

const WriterType sql_writer = {
    .item = {"sql", "Runs a statement for each row.", SETTINGS, parameters_check, sql_traits},
    .prepare = sql_prepare,
    .open = sql_open,
    .encode = sql_encode,
    .write = sql_write,
    .close = sql_close,
};
