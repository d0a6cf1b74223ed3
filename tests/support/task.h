/* Jobs of one task. */
#pragma once

#include "tests/support/program.h"

/* Starts a new job, in the folder jobs/, whose task has these settings in the form that json_of takes. Its
 * parameter `nasty` is text that a shell or SQL would choke on. */
Program *start_task(const char *type, const char *settings);

#define NASTY "a 'b\"; $(c) --*"
