/* One load into a table while it is planned: which fields feed which columns, in which mode, by which key.
 * Planning leaves every statement in env->plan, so that ranges ask the catalogue nothing. */
#pragma once

#include "items/write/table/slots.h"
#include "items/write/table/target.h"

typedef enum {
    MODE_APPEND,
    MODE_UPSERT,
    MODE_IGNORE,
    MODE_REPLACE,
    MODE_SYNC,
} Mode;

Mode load_mode(const Context *settings);

typedef struct {
    Env *env;
    Db *db;
    Target *target;
    Mode mode;
    GPtrArray *fed; /* the columns that have a field, in the order of `slots` */
    GPtrArray *key; /* some of those; empty if the mode needs none */
    json_t *slots;
    char *staging_prefix;
    bool key_is_unique; /* no two rows of the target can share it */
    bool staged;
    bool self_referring;
    bool makes_ids; /* a column without a field draws on a sequence */
    GPtrArray *texts;
} Load;

/* Reads the catalogue, and checks the settings and the fields against it. */
Load *load_new(Env *env, const Schema *schema, Error **error);
void load_free(Load *load);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Load, load_free)

/* The fed column of this name, or NULL. */
const Column *load_column(const Load *load, const char *name);
bool load_feeds_all(const Load *load, const json_t *names);

/* Text that lasts as long as the load. */
const char *load_text(Load *load, const char *format, ...) G_GNUC_PRINTF(2, 3);
const char *load_quote(Load *load, const char *name);
