/* Works out a table and a job for a file. */
#pragma once

#include "worker/cli/command.h"

/* Reads all of the file with the invocation's --set settings, and gives the statement that creates `table`
 * for it. Free it with g_free. */
char *init_statement(const Invocation *invocation, const char *path, const char *table, Error **error);
