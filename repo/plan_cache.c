#include "repo/plan_cache.h"

struct PlanCache {
    GMutex lock;
    KnownPlan last;
};

void known_plan_set(KnownPlan *known, json_t *plan, int64_t planned_by)
{
    json_incref(plan);
    json_decref(known->plan);
    *known = (KnownPlan){plan, planned_by};
}

void known_plan_clear(KnownPlan *known)
{
    known_plan_set(known, NULL, 0);
}

PlanCache *plan_cache_new(void)
{
    PlanCache *cache = g_atomic_rc_box_new0(PlanCache);

    g_mutex_init(&cache->lock);
    return cache;
}

PlanCache *plan_cache_ref(PlanCache *cache)
{
    return g_atomic_rc_box_acquire(cache);
}

static void clear(void *memory)
{
    PlanCache *cache = memory;

    known_plan_clear(&cache->last);
    g_mutex_clear(&cache->lock);
}

void plan_cache_unref(PlanCache *cache)
{
    g_atomic_rc_box_release_full(cache, clear);
}

KnownPlan plan_cache_get(PlanCache *cache)
{
    KnownPlan known = {0};

    g_mutex_lock(&cache->lock);
    known_plan_set(&known, cache->last.plan, cache->last.planned_by);
    g_mutex_unlock(&cache->lock);
    return known;
}

void plan_cache_put(PlanCache *cache, const KnownPlan *known)
{
    g_mutex_lock(&cache->lock);
    known_plan_set(&cache->last, known->plan, known->planned_by);
    g_mutex_unlock(&cache->lock);
}
