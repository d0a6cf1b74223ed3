/* What this process has done since it started, in Prometheus's text format. Any thread. */
#pragma once

#include "core/status.h"

/* A transaction of a chunk step has committed. */
void metrics_count_chunk(const char *job, const Counts *counts, int64_t took_us);
void metrics_count_ending(const char *job, Status status);
void metrics_count_refusal(void);
void metrics_count_takeovers(size_t count);

/* Makes a job's series appear, at zero. Prometheus sees no increase in a series that starts at one. */
void metrics_expect(const char *job);

void metrics_append_counters(GString *out);

/* For values that are kept elsewhere: the heading of a family, and one of its samples. `name` gets the prefix
 * "tranche_". `job` and `label`, which is written as it is, may be NULL. */
void metrics_append_family(GString *out, const char *name, const char *type, const char *help);
void metrics_append_sample(GString *out, const char *name, const char *job, const char *label, double value);
