/* Tells a row's fault from any other error of the server. */
#pragma once

#include "repo/db.h"
#include "tranche/item.h"

/* What a statement's result means for the rows that it worked on. A refusal names no row. */
Outcome refusal_judge(Db *db, const PGresult *result, Refusal *refusal, Error **error);

/* The row of a COPY at which the server stopped, from 1, or 0 if it does not say. */
int64_t refusal_copy_line(const PGresult *result);
