/* A plug-in with a reader, a processor and a task. It needs nothing but a C compiler:
 *
 *     cc -shared -fPIC -I TRANCHE/include -o accounts.so accounts.c */
#include <tranche/plugin.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *allocate(size_t size, Error **error)
{
    void *memory = calloc(1, size);

    if (!memory)
        error_raise(error, ERROR_FAILED, "out of memory");
    return memory;
}

/* The reader `accounts` makes up account numbers. All that it must remember is in its position, so the engine
 * can split it over workers and resume it after a crash. */

static const Setting ACCOUNTS_SETTINGS[] = {
    {"count", SETTING_NUMBER, "How many accounts to make.", .required = true},
    {0},
};

static bool accounts_split(Env *env, int wanted, bool automatic, Ranges *ranges, Error **error)
{
    int64_t count = context_long(env->settings, "count", 0);

    (void)error;
    for (int i = 0; !automatic && i < wanted; i++) {
        Context *range = ranges_add(ranges);

        context_set_long(range, "next", count * i / wanted);
        context_set_long(range, "end", count * (i + 1) / wanted);
    }
    return true;
}

static void *accounts_open(Env *env, const Context *position, Schema *schema, Error **error)
{
    (void)position;
    (void)error;
    schema_add(schema, "account");
    return env;
}

static bool accounts_read(void *self, Chunk *chunk, Context *position, bool *done, Error **error)
{
    const Env *env = self;
    int64_t next = context_long(position, "next", 0);
    int64_t end = context_long(position, "end", context_long(env->settings, "count", 0));

    (void)error;
    while (next < end && !chunk_full(chunk)) {
        uint32_t row = chunk_add_row(chunk, 0, (uint64_t)++next);
        char text[32];
        int len = snprintf(text, sizeof text, "ACC%08" PRId64, next);

        chunk_cells(chunk, row)[0] = chunk_put(chunk, text, (size_t)len);
    }
    context_set_long(position, "next", next);
    *done = next == end;
    return true;
}

static void accounts_close(void *self)
{
    (void)self;
}

static const ReaderType accounts = {
    {"accounts", "Makes up account numbers.", ACCOUNTS_SETTINGS},
    .split = accounts_split,
    .open = accounts_open,
    .read = accounts_read,
    .close = accounts_close,
};

/* The processor `mask` hides all but the end of an ASCII field. */

typedef struct {
    int field;
    uint32_t keep;
} Mask;

static const Setting MASK_SETTINGS[] = {
    {"field", SETTING_TEXT, "The field to mask.", .required = true},
    {"keep", SETTING_NUMBER, "How many characters stay readable.", .fallback = "4"},
    {0},
};

static void *mask_open(Env *env, Schema *schema, Error **error)
{
    int field = schema_find(schema, context_string(env->settings, "field"), error);
    Mask *mask = field >= 0 ? allocate(sizeof *mask, error) : NULL;

    if (mask)
        *mask = (Mask){field, (uint32_t)context_long(env->settings, "keep", 0)};
    return mask;
}

static bool mask_apply(void *self, Chunk *chunk, Error **error)
{
    const Mask *mask = self;

    (void)error;
    for (uint32_t row = 0; row < chunk->count; row++) {
        Cell *cell = &chunk_cells(chunk, row)[mask->field];

        if (chunk->rows[row].fate != ROW_LIVE || cell_is_null(*cell))
            continue;
        if (cell->len <= mask->keep) {
            chunk_reject(chunk, row, REJECT_PROCESS, chunk->schema->fields[mask->field].name,
                         "is too short to mask");
            continue;
        }
        /* The original bytes are also the raw record's, so change a copy. */
        *cell = chunk_put(chunk, chunk_text(chunk, *cell), cell->len);
        memset(chunk->bytes + cell->at, '*', cell->len - mask->keep);
    }
    return true;
}

static const ProcessorType masker = {
    {"mask", "Hides all but the last characters of a field.", MASK_SETTINGS}, mask_open, mask_apply, free};

/* The task `choose_name` hands a value to later steps. */

static const Setting NAME_SETTINGS[] = {
    {"words", SETTING_TEXTS, "What the name is made of.", .required = true},
    {0},
};

static unsigned name_traits(const Context *settings)
{
    (void)settings;
    return TRAIT_EXPORTS;
}

static bool name_run(Env *env, TaskResult *result, Error **error)
{
    const Context *words = context_child(env->settings, "words");
    char name[64] = "";
    size_t len = 0;

    (void)result;
    for (size_t i = 0; context_string_at(words, i); i++) {
        len += (size_t)snprintf(name + len, sizeof name - len, "%s%s", i ? "-" : "",
                                context_string_at(words, i));
        if (len >= sizeof name)
            return error_set(error, ERROR_USAGE, "the name is longer than %zu bytes", sizeof name - 1);
    }
    env_export(env, "name", name);
    return true;
}

static const TaskType choose_name = {
    {"choose_name", "Joins words into ${name}.", NAME_SETTINGS, .traits = name_traits}, name_run};

const Plugin tranche_plugin = {
    TRANCHE_ABI,
    .readers = PLUGIN_LIST(ReaderType, &accounts),
    .processors = PLUGIN_LIST(ProcessorType, &masker),
    .tasks = PLUGIN_LIST(TaskType, &choose_name),
};
