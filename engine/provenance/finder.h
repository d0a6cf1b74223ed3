/* Finding committed runs among the records of an input, in one pass and in memory that depends on the longest
 * run alone. */
#pragma once

#include "engine/provenance/runs.h"

/* Looks for all the runs of a list, one after the other. Where the same records occur twice it does not
 * matter which are taken for the committed ones: what is left to load is the same either way. So the first
 * are taken. */
typedef struct RunFinder RunFinder;

RunFinder *run_finder_new(json_t *runs);
void run_finder_free(RunFinder *finder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RunFinder, run_finder_free)

void run_finder_feed(RunFinder *finder, RunRecord record);

/* The first run that has yet to be found, as it was given; or NULL. */
const json_t *run_finder_missing(const RunFinder *finder);

/* The runs at their new places, and the same as what is loaded. The finder owns both. */
json_t *run_finder_found(const RunFinder *finder);
json_t *run_finder_loaded(const RunFinder *finder);

/* Looks for any of many runs, in any order, by the hashes of their last records. */
typedef struct RunDetector RunDetector;

/* Called each time that one is found. */
typedef void RunDetected(void *data, void *owner, uint32_t source, uint64_t records);

RunDetector *run_detector_new(RunDetected *detected, void *data);
void run_detector_free(RunDetector *detector);

/* Before the first record. */
void run_detector_add(RunDetector *detector, const json_t *run, void *owner);

void run_detector_feed(RunDetector *detector, RunRecord record);
