/* A kind of trigger, and what a running one may ask for. Every worker runs every trigger, each on a thread of
 * its own, so what must happen once needs a request id that all workers arrive at by themselves. */
#pragma once

#include "engine/job/trigger_settings.h"
#include "messaging/bus.h"
#include "worker/desk.h"

/* What all of a worker's triggers share. */
typedef struct {
    const Desk *desk;
    const Bus *bus;
    Ledger *ledger; /* under `lock` */
    GMutex lock;
} TriggerHost;

/* It does not change: new settings make a new trigger. */
typedef struct {
    TriggerHost *host;
    const char *job;
    const char *folder;      /* where the job's relative paths start */
    const Context *settings; /* valid, with defaults */
    _Atomic bool closing;    /* `tend` should return soon */
} Trigger;

/* A new type is one file, and one line in triggers.c. */
typedef struct {
    TriggerRules rules;
    /* Touches nothing outside: `tend` does that, since it is tried again. */
    void *(*open)(const Trigger *);
    /* Does what is due, and says when to come again. An error is logged, and tried again after a pause. */
    bool (*tend)(void *self, int64_t *wait_ms, Error **);
    void (*close)(void *self);
    /* Optional: when it fires next after `now`, both in Unix seconds. Any thread. */
    int64_t (*next_run)(const Context *settings, int64_t now);
} TriggerType;

/* The trigger's job as it is now. The caller owns a reference. */
Job *trigger_job(const Trigger *trigger, Error **error);

/* Launches, with the trigger's own "parameters" added to the wish's. Launches of a job that overwrites run
 * one at a time. True once the request has an answer, be it a refusal. ERROR_RUNNING says that an arrival
 * must wait its turn. */
bool trigger_launch(const Trigger *trigger, Launch wish, Error **error);

/* Calls a routine as repo_ask does. */
json_t *trigger_call(const Trigger *trigger, const char *routine, json_t *argument, Error **error);

/* Asks as repo_can_hold does. */
bool trigger_can_record(const Trigger *trigger, const char *text, bool *can, Error **error);

/* The row for "parameters", for each type's table to include. */
extern const Setting TRIGGER_SETTINGS[];

/* For `fits`: checks that the trigger's "parameters", with a value for `filled` unless that is NULL, make a
 * launch of the job. */
bool trigger_check_parameters(const Job *job, const Context *settings, const char *filled, const char *value,
                              Error **error);

/* The same for a trigger that puts each file into the parameter that its "parameter" names. */
bool trigger_check_arrivals(const Job *job, const Context *settings, Error **error);
