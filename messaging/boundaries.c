#include "messaging/boundaries.h"

#include "messaging/kafka.h"
#include "repo/repo.h"

struct Boundaries {
    Repo *repo; /* or NULL */
    int64_t instance_id, now_ms;
    json_t *list;    /* in order of time, each with "time_ms", "offsets" and "instance" */
    json_t *changes; /* as the routine tranche_add_boundaries takes them */
};

Boundaries *boundaries_load(const Env *env, int64_t first_ms, int64_t last_ms, Error **error)
{
    Repo *repo = env->host->repo;
    g_autoptr(json_t) key = json_pack("{sI sO}", "instance", (json_int_t)env->instance_id, "topic",
                                      json_object_get(env->settings, "topic"));
    g_autoptr(json_t) query =
        json_pack("{sI sI}", "first_ms", (json_int_t)first_ms, "last_ms", (json_int_t)last_ms);

    json_object_update(query, key);
    g_autoptr(json_t) known =
        repo ? repo_ask(repo, "boundaries", json_incref(query), error) : json_pack("{s[]}", "list");

    if (!known)
        return NULL;
    Boundaries *boundaries = g_new(Boundaries, 1);

    *boundaries = (Boundaries){
        .repo = repo,
        .instance_id = env->instance_id,
        .now_ms = context_long(known, "now_ms", g_get_real_time() / G_TIME_SPAN_MILLISECOND),
        .list = json_incref(json_object_get(known, "list")),
        .changes = json_pack("{sO* s[]}", "version", json_object_get(known, "version"), "added"),
    };
    json_object_update(boundaries->changes, key);
    return boundaries;
}

void boundaries_free(Boundaries *boundaries)
{
    json_decref(boundaries->list);
    json_decref(boundaries->changes);
    g_free(boundaries);
}

bool boundaries_is_future(const Boundaries *boundaries, int64_t time_ms)
{
    return time_ms > boundaries->now_ms;
}

static int64_t time_of(const json_t *boundary)
{
    return context_long(boundary, "time_ms", INT64_MAX);
}

/* All of a partition that was added later comes after the boundary. */
static int64_t offset_of(const json_t *boundary, guint partition)
{
    return json_integer_value(json_array_get(json_object_get(boundary, "offsets"), partition));
}

/* The index of the first that is not before the time. */
static size_t place_of(const Boundaries *boundaries, int64_t time_ms)
{
    size_t place = 0;

    while (time_of(json_array_get(boundaries->list, place)) < time_ms)
        place++;
    return place;
}

bool boundaries_exceed(const Boundaries *boundaries, const GArray *ranges)
{
    const json_t *last = json_array_get(boundaries->list, json_array_size(boundaries->list) - 1);

    for (guint i = 0; i < json_array_size(json_object_get(last, "offsets")); i++) {
        if (offset_of(last, i) > (i < ranges->len ? g_array_index(ranges, KafkaRange, i).to : 0))
            return true;
    }
    return false;
}

void boundaries_void(Boundaries *boundaries, int64_t from_ms)
{
    size_t place = place_of(boundaries, from_ms);

    while (json_array_size(boundaries->list) > place)
        json_array_remove(boundaries->list, place);
    context_set_long(boundaries->changes, "void_from_ms",
                     MIN(from_ms, context_long(boundaries->changes, "void_from_ms", from_ms)));
}

static bool is_passed(const json_t *boundary, const GArray *offsets)
{
    for (guint i = 0; i < offsets->len; i++) {
        if (g_array_index(offsets, int64_t, i) > offset_of(boundary, i))
            return true;
    }
    return false;
}

static void add(Boundaries *boundaries, size_t place, int64_t time_ms, const GArray *offsets)
{
    json_t *list = json_array();

    for (guint i = 0; i < offsets->len; i++)
        json_array_append_new(list, json_integer(g_array_index(offsets, int64_t, i)));
    json_t *boundary = json_pack("{sI so sI}", "time_ms", (json_int_t)time_ms, "offsets", list, "instance",
                                 (json_int_t)boundaries->instance_id);

    json_array_append(json_object_get(boundaries->changes, "added"), boundary);
    json_array_insert_new(boundaries->list, place, boundary);
}

BoundaryOrigin boundaries_fix(Boundaries *boundaries, int64_t time_ms, GArray *offsets)
{
    size_t place = place_of(boundaries, time_ms);
    const json_t *after = json_array_get(boundaries->list, place);
    bool known = time_of(after) == time_ms;
    const json_t *before = known ? after : json_array_get(boundaries->list, place - 1);

    /* One that was fixed ahead of its time, say by a mistyped year, must not empty every window until then.
     */
    if (after && !known && boundaries_is_future(boundaries, time_of(after)) && is_passed(after, offsets)) {
        boundaries_void(boundaries, time_of(after));
        after = NULL;
    }
    for (guint i = 0; i < offsets->len; i++) {
        int64_t *offset = &g_array_index(offsets, int64_t, i);

        *offset = CLAMP(*offset, offset_of(before, i), after ? offset_of(after, i) : INT64_MAX);
    }
    if (known)
        return context_long(after, "instance", 0) == boundaries->instance_id ? BOUNDARY_OWN : BOUNDARY_SHARED;
    add(boundaries, place, time_ms, offsets);
    return BOUNDARY_NEW;
}

bool boundaries_store(const Boundaries *boundaries, bool *stale, Error **error)
{
    *stale = false;
    if (!boundaries->repo || json_array_size(json_object_get(boundaries->changes, "added")) == 0)
        return true;
    g_autoptr(json_t) answer =
        repo_ask(boundaries->repo, "add_boundaries", json_incref(boundaries->changes), error);

    *stale = context_bool(answer, "stale");
    return answer != NULL;
}
