/* What stands behind an Env: the engine's side of it, and the database access that only
 * built-in items have. */
#pragma once

#include "core/effects.h"
#include "repo/backend.h"
#include "tranche/item.h"

#include <stdatomic.h>

/* A trait of built-in items only. A reader describes its files in Host.inputs, and a task heeds Host.taken.
 */
#define TRAIT_FILES (1U << 16)

/* The `connection` setting of every item that talks to PostgreSQL. */
extern const Setting CONNECTION_SETTINGS[];

/* Connects to the database that such a name stands for. */
Db *connection_open(const char *connection, DbUse use, Error **error);

/* The connection that the engine's transactions run on, for a writer or task with TRAIT_TRANSACTION. Inside a
 * transaction during prepare, write, flush, publish and run. Never use it in `encode`: that is another
 * thread. It is reused by later steps, so leave no session state on it beyond temporary tables. */
Db *env_transaction(const Env *env);

/* A connection of the item's own to its `connection`, whose statements a stop cancels. */
Db *env_connect(const Env *env, DbUse use, Error **error);
void env_disconnect(const Env *env, Db *db);

struct Ranges {
    json_t *list; /* of positions */
};

/* A record as a file reader will give it: the `source`, `raw`, `offset` and `line` of its Row. */
typedef struct {
    uint32_t source;
    const char *text; /* holds only during the call */
    size_t len;
    int64_t offset, line;
} Observed;

/* Shared by the items of one claim. */
struct Host {
    const char *default_db;  /* the libpq string for items that name no connection; may be NULL */
    const char *schema;      /* the repository's schema: where staging tables go if they can */
    struct Repo *repo;       /* borrowed, for a reader's `plan`; NULL in a dry run and without a repository */
    Db *transaction;         /* borrowed */
    const char *reader_name; /* the source of rows whose reader lists none */
    const Context *reader_plan; /* borrowed */
    json_t *notes;              /* a list of texts */
    Context *exported;
    Effects effects; /* of the open transaction; writers add to them in write, flush and publish */

    /* Set by a file reader's `plan`, for each of its "sources": "name", "stamp", "size" (as stored), "head",
     * "stored" and "digest" (see digest.h) and "sample" (see record_sample.h). A large archive that was not
     * read to its end lacks "stored" and "digest". The range that finishes any large archive sets "digest.N"
     * in its position to "STORED DIGEST", where N is the file's index. */
    json_t *inputs;
    struct RecordStarts *record_starts; /* what the last such `plan` left for `split`, or NULL */
    bool one_partition;                 /* the job says so, which spares `plan` that work */
    struct BlobCache *input_start;      /* kept from `plan` to `split`, or NULL */
    /* Borrowed. Unless it is NULL, `plan` takes only the files that its keys name, and reads no other. */
    const json_t *selected;
    bool samples_only; /* `plan` reads no further than the samples need, and checks nothing */
    /* Optional. `plan` calls it for each record that will become a row, in order. */
    void (*observe)(void *data, const Observed *record);
    void *observe_data;

    /* For a task with TRAIT_FILES: a list of the job's inputs, each with a "path", which may be a pattern,
     * and the "files" that it stood for: by name, their "stamp" and, if it is known, their "stored" digest.
     */
    json_t *taken;
    json_t *tables; /* a list, to which each table writer's `prepare` adds its "table" and "mode" */

    char *file_location, *file_path; /* see host_name_file */
    atomic_bool stopping;
    _Atomic int64_t checkpoints; /* recorded so far */
    GMutex lock;                 /* guards `connections` */
    GPtrArray *connections;
};

Host *host_new(const char *default_db, const char *schema);
void host_free(Host *host);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Host, host_free)

/* Has notes and env_source_name call the file at `location`, where a trigger keeps it during the load, by the
 * path that it was delivered to. `location` may be NULL. */
void host_name_file(Host *host, const char *location, const char *path);

/* Connects to a named connection, or to the default for NULL. */
Db *host_open(const Host *host, const char *connection, Error **error);

/* Puts a connection among those that host_interrupt cancels, or takes it out. */
void host_watch(Host *host, Db *db);
void host_unwatch(Host *host, Db *db);

/* The Backend of each of those connections. The caller owns the list. Any thread. */
GPtrArray *host_backends(Host *host);

/* Cancels the statements of the items' own connections. Any thread. */
void host_cancel_reads(Host *host);

/* Makes env_stopping true and cancels running statements. Any thread. */
void host_interrupt(Host *host);
