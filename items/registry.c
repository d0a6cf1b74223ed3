#include "items/registry.h"

#include "core/json.h"
#include "core/names.h"

extern const ReaderType csv_reader, fixed_reader, jsonl_reader, json_reader, query_reader;
extern const ProcessorType filter_processor, validate_processor, trim_processor, upper_processor,
    lower_processor, replace_processor, default_processor, rename_processor, drop_processor, set_processor,
    sql_processor;
extern const WriterType table_writer, sql_writer, csv_writer, fixed_writer, jsonl_writer, json_writer,
    multi_writer;
extern const TaskType sql_task, command_task, file_task;

static const struct {
    Role role;
    const ItemType *type;
} BUILT_IN[] = {
    {ROLE_READER, &csv_reader.item},
    {ROLE_READER, &fixed_reader.item},
    {ROLE_READER, &jsonl_reader.item},
    {ROLE_READER, &json_reader.item},
    {ROLE_READER, &query_reader.item},
    {ROLE_PROCESSOR, &filter_processor.item},
    {ROLE_PROCESSOR, &validate_processor.item},
    {ROLE_PROCESSOR, &trim_processor.item},
    {ROLE_PROCESSOR, &upper_processor.item},
    {ROLE_PROCESSOR, &lower_processor.item},
    {ROLE_PROCESSOR, &replace_processor.item},
    {ROLE_PROCESSOR, &default_processor.item},
    {ROLE_PROCESSOR, &rename_processor.item},
    {ROLE_PROCESSOR, &drop_processor.item},
    {ROLE_PROCESSOR, &set_processor.item},
    {ROLE_PROCESSOR, &sql_processor.item},
    {ROLE_WRITER, &table_writer.item},
    {ROLE_WRITER, &sql_writer.item},
    {ROLE_WRITER, &csv_writer.item},
    {ROLE_WRITER, &fixed_writer.item},
    {ROLE_WRITER, &jsonl_writer.item},
    {ROLE_WRITER, &json_writer.item},
    {ROLE_WRITER, &multi_writer.item},
    {ROLE_TASK, &sql_task.item},
    {ROLE_TASK, &command_task.item},
    {ROLE_TASK, &file_task.item},
};

/* Readers take no lock: adding a type puts a longer copy in a list's place, and keeps the old
 * one for them. */
static _Atomic(GPtrArray *) current[ROLE_TRIGGER + 1];
static GSList *superseded;
static GMutex adding;

static GPtrArray *types_of(Role role)
{
    static gsize filled;

    if (g_once_init_enter(&filled)) {
        for (size_t i = 0; i < G_N_ELEMENTS(current); i++)
            current[i] = g_ptr_array_new();
        for (size_t i = 0; i < G_N_ELEMENTS(BUILT_IN); i++)
            g_ptr_array_add(current[BUILT_IN[i].role], (void *)BUILT_IN[i].type);
        g_once_init_leave(&filled, 1);
    }
    return current[role];
}

static const ItemType *lookup(Role role, const char *name)
{
    const GPtrArray *types = types_of(role);

    for (guint i = 0; i < types->len; i++) {
        const ItemType *type = types->pdata[i];

        if (g_strcmp0(type->name, name) == 0)
            return type;
    }
    return NULL;
}

const char *role_name(Role role)
{
    static const char *const names[] = {"reader", "processor", "writer", "task", "trigger"};

    return names[role];
}

bool registry_add(Role role, const ItemType *type, Error **error)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&adding);

    if (lookup(role, type->name))
        return error_set(error, ERROR_USAGE, "there already is a %s named \"%s\"", role_name(role),
                         type->name);
    GPtrArray *longer = g_ptr_array_new();

    g_ptr_array_extend(longer, types_of(role), NULL, NULL);
    g_ptr_array_add(longer, (void *)type);
    superseded = g_slist_prepend(superseded, types_of(role));
    current[role] = longer;
    return true;
}

const ItemType *registry_find(Role role, const Context *settings, Error **error)
{
    const char *name = context_string(settings, "type");
    const ItemType *found = lookup(role, name);

    if (found)
        return found;

    const GPtrArray *types = types_of(role);
    g_autofree const char **names = g_new0(const char *, types->len + 1);

    for (guint i = 0; i < types->len; i++)
        names[i] = ((const ItemType *)types->pdata[i])->name;
    g_autofree char *list = g_strjoinv(", ", (char **)names);

    if (name)
        error_raise(error, ERROR_USAGE, "there is no %s \"%s\"; did you mean \"%s\"? The types are: %s",
                    role_name(role), name, name_nearest(name, names), list);
    else
        error_raise(error, ERROR_USAGE, "a %s is an object with a \"type\", one of: %s", role_name(role),
                    list);
    return NULL;
}

const GPtrArray *registry_list(Role role)
{
    return types_of(role);
}

unsigned item_traits(Role role, const Context *settings)
{
    const ItemType *type = lookup(role, context_string(settings, "type"));

    return type && type->traits ? type->traits(settings) : 0;
}

bool writer_appends(const Context *settings)
{
    unsigned traits = item_traits(ROLE_WRITER, settings);

    return (traits & (TRAIT_TRANSACTION | TRAIT_OVERWRITES | TRAIT_KEYED)) == TRAIT_TRANSACTION;
}
