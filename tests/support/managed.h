/* What a managed PostgreSQL puts between a program and the test's database: a plain role, and PgBouncer. */
#pragma once

#include "tests/support/program.h"

/* Makes a role that can log in and create schemas, with further options of CREATE ROLE, and returns its name.
 * Call role_down before the database goes, since roles belong to the server. */
const char *given_login(const char *options);
void role_down(void);

/* The libpq string of the test's database for that role. */
const char *login_conninfo(void);

/* Starts PgBouncer for that role, or for the test's own if there is none, with further lines of its
 * configuration. Returns the libpq string that leads through it. */
const char *given_pooler(const char *settings);
