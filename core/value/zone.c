#include "core/value/zone.h"

#define DAY_S INT64_C(86400)
/* The calendar repeats after 400 years. GLib knows a zone's rules up to the year 2999. */
#define CYCLE_S (146097 * DAY_S)
#define YEAR_2500_S INT64_C(16725225600)

/* GLib searches a zone's changes one by one, so the offsets of periods of three days are kept. */
#define PERIOD_BITS 18
#define CACHED_PERIODS 8192

typedef struct {
    int32_t period, offset_s;
    bool known, steady;
} Period;

struct Zone {
    GTimeZone *rules;
    Period *cache; /* made on first use */
};

Zone *zone_new(const char *name)
{
    /* UTC+2 is east of Greenwich to people, and west of it to POSIX. */
    bool posix = g_ascii_isalpha(*name) && !strchr(name, '/') && strpbrk(name, "+-");
    GTimeZone *rules = posix || *name == '/' || strchr(name, '.') ? NULL : g_time_zone_new_identifier(name);

    if (!rules)
        return NULL;
    Zone *zone = g_new0(Zone, 1);

    zone->rules = rules;
    return zone;
}

Zone *zone_new_for_session(const char *setting)
{
    bool named = setting && g_ascii_isalpha(*setting) &&
                 (strchr(setting, '/') || strcmp(setting, "UTC") == 0 || strcmp(setting, "GMT") == 0);

    return named && !strchr(setting, ',') ? zone_new(setting) : NULL;
}

void zone_free(Zone *zone)
{
    g_time_zone_unref(zone->rules);
    g_free(zone->cache);
    g_free(zone);
}

static int interval_at(const Zone *zone, int64_t utc_s)
{
    return g_time_zone_find_interval(zone->rules, G_TIME_TYPE_UNIVERSAL, utc_s);
}

static int32_t offset_at(const Zone *zone, int64_t utc_s)
{
    return g_time_zone_get_offset(zone->rules, interval_at(zone, utc_s));
}

int32_t zone_offset(Zone *zone, int64_t local_s)
{
    if (local_s > YEAR_2500_S)
        local_s = YEAR_2500_S + (local_s - YEAR_2500_S) % CYCLE_S;
    if (!zone->cache)
        zone->cache = g_new0(Period, CACHED_PERIODS);

    int32_t period = (int32_t)(local_s >> PERIOD_BITS);
    Period *cached = &zone->cache[(uint32_t)period % CACHED_PERIODS];

    if (!cached->known || cached->period != period) {
        int64_t start_s = period * (INT64_C(1) << PERIOD_BITS);
        int first = interval_at(zone, start_s - DAY_S);

        *cached = (Period){period, g_time_zone_get_offset(zone->rules, first), true,
                           first == interval_at(zone, start_s + (1 << PERIOD_BITS) + DAY_S)};
    }
    if (cached->steady)
        return cached->offset_s;
    int32_t after = offset_at(zone, local_s + DAY_S);

    return offset_at(zone, local_s - after) == after ? after : offset_at(zone, local_s - DAY_S);
}
