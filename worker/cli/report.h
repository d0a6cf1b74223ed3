/* Printing an execution's summary, for people or as JSON. */
#pragma once

#include "worker/cli/command.h"

/* One line of compact JSON on stdout. */
void print_json(const json_t *value);

/* One line on stdout, with control characters spelled out. */
void print_line(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* In full: parameters, steps, notes and the error. */
void report_detail(const json_t *summary);

/* A list of summaries, one line each. */
void report_list(const json_t *summaries);

/* How a job that the command waited for has ended, and what to do next. Returns the matching status.
 * `misdefined` says that the job or its parameters are at fault. */
ExitStatus report_end(const json_t *summary, bool json, bool misdefined);
