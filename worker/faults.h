/* The requests that a healthy repository fails on, and since when. It decides when to give one up. Any
 * thread. */
#pragma once

#include "core/error.h"

#include <stdint.h>

typedef struct Faults Faults;

Faults *faults_new(void);
void faults_free(Faults *faults);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Faults, faults_free)

/* Notes that a request has failed, though others can be launched. Returns whether it has done so for longer
 * than an error of this kind could be expected to pass. */
bool faults_add(Faults *faults, const char *request_id, const Error *cause, int64_t now_us);

/* The request has an answer, or the repository is in trouble of its own: its time starts anew. */
void faults_forget(Faults *faults, const char *request_id);
