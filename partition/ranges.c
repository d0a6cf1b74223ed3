#include "partition/ranges.h"

#include "items/host.h"

#define READER_PREFIX "read."
#define WRITER_PREFIX "write."
/* Then a slot that is done early takes on another, and all end at about the same time. */
#define UNEVEN_RANGES_A_SLOT 4
#define DONE "done" /* absent before the first checkpoint */

Context *range_context_new(const Context *position, const Context *writer_state, bool done)
{
    Context *context = json_pack("{sb}", DONE, done);

    context_nest(context, READER_PREFIX, position);
    context_nest(context, WRITER_PREFIX, writer_state);
    return context;
}

Context *range_position(const Context *context)
{
    return context_extract(context, READER_PREFIX);
}

Context *range_writer_state(const Context *context)
{
    return context_extract(context, WRITER_PREFIX);
}

bool range_is_done(const Context *context)
{
    return context_bool(context, DONE);
}

bool ranges_have_begun(const json_t *contexts)
{
    size_t index;
    json_t *context;

    json_array_foreach (contexts, index, context) {
        if (json_object_get(context, DONE))
            return true;
    }
    return false;
}

json_t *ranges_resume(const json_t *contexts)
{
    json_t *resumed = json_array();
    size_t index;
    json_t *context;

    json_array_foreach (contexts, index, context)
        json_array_append(resumed,
                          json_array_size(contexts) > 1 && range_is_done(context) ? json_null() : context);
    return resumed;
}

json_t *ranges_split(const ReaderType *reader, Env *env, SplitWish wish, Error **error)
{
    g_autoptr(json_t) positions = json_array();
    bool automatic = wish.asked == 0;
    int wanted = wish.asked;

    if (automatic)
        wanted = wish.in_order || wish.slots == 1 ? 1 : wish.slots * (wish.uneven ? UNEVEN_RANGES_A_SLOT : 1);
    if (reader->split && !reader->split(env, wanted, automatic, &(Ranges){positions}, error))
        return NULL;
    if (json_array_size(positions) > PARTITIONS_MAX) {
        error_raise(error, ERROR_USAGE, "the input splits into %zu partitions, and the limit is %d",
                    json_array_size(positions), PARTITIONS_MAX);
        return NULL;
    }
    if (json_array_size(positions) == 0)
        json_array_append_new(positions, json_object());
    if (automatic && wish.in_order && json_array_size(positions) == 1)
        env_note(env, "not split: %s", wish.in_order);

    json_t *contexts = json_array();
    size_t index;
    json_t *position;

    json_array_foreach (positions, index, position) {
        Context *context = json_object();

        context_nest(context, READER_PREFIX, position);
        json_array_append_new(contexts, context);
    }
    return contexts;
}
