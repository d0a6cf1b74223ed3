/* A database whose encoding lacks most characters, such as €. After database_up. */
#pragma once

#include "tests/support/sandbox.h"

/* Makes one, runs `statements` in it unless they are NULL, and returns its connection string. */
const char *given_latin1_database(const char *statements);
