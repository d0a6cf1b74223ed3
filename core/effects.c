#include "core/effects.h"

static const struct {
    const char *name;
    size_t offset;
} FIGURES[] = {
    {"inserted", offsetof(Effects, inserted)},   {"updated", offsetof(Effects, updated)},
    {"unchanged", offsetof(Effects, unchanged)}, {"deleted", offsetof(Effects, deleted)},
    {"deferred", offsetof(Effects, deferred)},
};

#define FIGURE(effects, i) G_STRUCT_MEMBER(int64_t, effects, FIGURES[i].offset)

void effects_add(Effects *sum, const Effects *more)
{
    for (size_t i = 0; i < G_N_ELEMENTS(FIGURES); i++)
        FIGURE(sum, i) += FIGURE(more, i);
}

/* A trigger that alters rows can make the records with one key seem to differ more often than they can. */
void effects_settle(Effects *effects, int64_t records)
{
    int64_t others = MAX(records - effects->inserted, 0);

    effects->updated = CLAMP(effects->updated, 0, others);
    effects->unchanged = others - effects->updated;
}

json_t *effects_to_json(const Effects *effects)
{
    json_t *object = json_object();

    for (size_t i = 0; i < G_N_ELEMENTS(FIGURES); i++) {
        if (FIGURE(effects, i))
            context_set_long(object, FIGURES[i].name, FIGURE(effects, i));
    }
    return object;
}

Effects effects_from_json(const json_t *object)
{
    Effects effects = {0};

    for (size_t i = 0; i < G_N_ELEMENTS(FIGURES); i++)
        FIGURE(&effects, i) = context_long(object, FIGURES[i].name, 0);
    return effects;
}
