/* Spring Batch's statuses, exit codes and counters. */
#pragma once

#include "core/json.h"

/* In Spring's order: where several must become one, the greatest wins. */
typedef enum {
    STATUS_COMPLETED,
    STATUS_STARTING,
    STATUS_STARTED,
    STATUS_STOPPING,
    STATUS_STOPPED,
    STATUS_FAILED,
    STATUS_ABANDONED,
    STATUS_UNKNOWN,
} Status;

const char *status_name(Status status);
/* NULL and any other text give STATUS_UNKNOWN. */
Status status_parse(const char *name);
bool status_is_running(Status status);

/* In the context of a job that ended NOOP: the other name under which its file was loaded. */
#define DUPLICATE_OF "tranche.duplicate_of"

/* The exit codes that are not a status's name. */
#define EXIT_WITH_SKIPS "COMPLETED WITH SKIPS"
#define EXIT_NOOP "NOOP"
#define EXIT_REFUSED "REFUSED" /* with STATUS_FAILED: see ERROR_REFUSED */
#define EXIT_REPLAN "REPLAN"   /* of a step, with STATUS_STOPPED: the flow starts it again at once */

/* How a step or a job ended. It owns its strings. */
typedef struct {
    Status status;
    char *exit_code;
    char *message; /* or NULL */
} Ending;

/* A NULL `exit_code` stands for the status's name. Frees what `ending` held. */
void ending_set(Ending *ending, Status status, const char *exit_code, const char *message);
/* The exit code that a whole takes from its part: EXIT_REFUSED and EXIT_REPLAN, else NULL. */
const char *exit_code_passed_on(const char *exit_code);
void ending_clear(Ending *ending);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Ending, ending_clear)

typedef struct {
    int64_t commits, rollbacks;
    int64_t read; /* as in Spring, without read_skips */
    int64_t filtered, written;
    int64_t read_skips, process_skips, write_skips;
} Counts;

void counts_add(Counts *sum, const Counts *more);
int64_t counts_skipped(const Counts *counts);
/* The input records: written + filtered + skipped. */
int64_t counts_records(const Counts *counts);

/* To and from an object with Spring's column names. */
json_t *counts_to_json(const Counts *counts);
Counts counts_from_json(const json_t *object);
