/* What a table must hold after files have been loaded into it. Pure, and ignorant of checkpoints and digests:
 * each row says which line of which delivery it came from, and in which version. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    MAX_LINES = 240,
    MAX_FILES = 4, /* of a pattern: a table stays under the 1,000 rows at which max_delete applies */
    MAX_DELIVERIES = 32,
    MAX_ID = MAX_DELIVERIES * MAX_LINES,
    TELLING_LINES = 100, /* so many first records identify a file under another name */
};

typedef enum {
    LOAD_APPEND, /* to a table without a key */
    LOAD_KEYED,  /* appends to one with a key */
    LOAD_ATOMIC, /* LOAD_APPEND that starts out with "atomic" */
    LOAD_UPSERT,
    LOAD_IGNORE,
    LOAD_REPLACE,
    LOAD_SYNC,
    LOAD_MODES
} LoadMode;

typedef struct {
    int id, version;
    bool bad;
} Line;

/* One version of a delivery. It never changes, and two with records are equal only if they are the same. */
typedef struct {
    int delivery; /* from 1 */
    int count;
    Line lines[MAX_LINES];
} Content;

/* What a launch is given, in the order of the files' names. */
typedef struct {
    int count;
    const Content *files[MAX_FILES];
} Given;

typedef struct {
    int delivery; /* 0 if there is no row */
    int line, version;
} StoredRow;

/* Rows by id. Where the table has no key, no two lines have one id, so a second row is a doubled record. */
typedef struct {
    StoredRow rows[MAX_ID];
} Rows;

typedef struct {
    int64_t written, skipped, inserted, updated, unchanged, deleted;
} Tally;

bool mode_appends(LoadMode mode);
bool mode_has_key(LoadMode mode);
bool mode_overwrites(LoadMode mode);

bool row_equal(StoredRow one, StoredRow other);
int rows_count(const Rows *rows);

/* The lowest id at which they differ, or -1. */
int rows_difference(const Rows *one, const Rows *other);

/* Whether the row is a good line of one of the files. */
bool given_has_row(const Given *given, int id, StoredRow row);
bool given_has_delivery(const Given *given, int delivery);

/* Whether `later` has each good line of `earlier` among the first `lines`, and in the same place. */
bool content_keeps(const Content *earlier, const Content *later, int lines);

/* Makes `rows` what an undisturbed load leaves, if it may skip all that it must. */
Tally model_load(Rows *rows, LoadMode mode, const Given *given);
