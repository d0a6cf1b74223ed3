/* A run of failures of one thing that is tried again and again: logged when it begins and ends, rather
 * than each time. One thread. */
#pragma once

#include "core/error.h"

typedef struct {
    const char *subject; /* such as "the sweeper" */
    int64_t failures, since_us, logged_us;
    int64_t lasting; /* of the latest failures in a row, those that waiting does not cure */
} Outage;

/* Returns how many milliseconds to wait before the next try. */
int64_t outage_failed(Outage *outage, const Error *cause);
void outage_over(Outage *outage);

/* Whether it has gone on for longer than `patience_ms`; 0 stands for ever. */
bool outage_outlasts(const Outage *outage, int64_t patience_ms);

/* Whether it is no outage but a fault, which more tries would only repeat. */
bool outage_is_fault(const Outage *outage);
