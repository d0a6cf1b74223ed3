/* The plan that a process last stored or read. A step's partitions share one, which may list thousands of
 * files, so its slots keep one copy between them. A plan is known by the epoch that wrote it. Any thread. */
#pragma once

#include "core/json.h"

typedef struct {
    json_t *plan; /* owned, and never changed; or NULL */
    int64_t planned_by;
} KnownPlan;

void known_plan_set(KnownPlan *known, json_t *plan, int64_t planned_by);
void known_plan_clear(KnownPlan *known);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(KnownPlan, known_plan_clear)

typedef struct PlanCache PlanCache;

PlanCache *plan_cache_new(void);
PlanCache *plan_cache_ref(PlanCache *cache);
void plan_cache_unref(PlanCache *cache);

/* The caller clears the result. */
KnownPlan plan_cache_get(PlanCache *cache);
void plan_cache_put(PlanCache *cache, const KnownPlan *known);
