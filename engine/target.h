/* The transaction that an item's effects share with their record in the ledger.
 *
 * In the repository's database that is one transaction. Another database commits first, together with a copy
 * of the record; if the repository's commit is then lost, the next owner replays the copy: see replay.h. */
#pragma once

#include "engine/work.h"
#include "repo/remote.h"

typedef struct {
    Work *work;
    Db *db;        /* the item's connection, or NULL if it needs none */
    bool separate; /* it is not the ledger's */
    Remote remote; /* its `db` is set if a copy of each record is kept there */
    bool open;     /* a transaction is */

    /* Set by target_take, if a copy is kept. */
    json_t *entries;     /* the last of each part that was taken, by part */
    char launched[32];   /* when the instance was, by which one that the repository has lost is told from this
                            one */
    int64_t completions; /* how often the load has completed, as far as the repository knows */
    json_t
        *unreplayed; /* before planning: the first entry of each range that fits no plan in the repository */
} Target;

/* `role` and `settings` are those of a writer or a task. */
bool target_open(Target *target, Work *work, Role role, const Context *settings, Error **error);
void target_close(Target *target);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Target, target_close)

/* Takes a part over in another database: see remote_take. Later transactions are about that part. Without
 * another database it does nothing. */
bool target_take(Target *target, int part, Error **error);

/* After target_take: what target_finish left there, if the repository has not heard of it. Else NULL. */
const json_t *target_unreported(const Target *target);

/* Whether an entry is of this instance, rather than of an earlier launch that the repository has lost. */
bool target_owns(const Target *target, const json_t *entry);

/* Notes in an entry whose it is. */
void target_sign(const Target *target, json_t *entry, int64_t number);

bool target_begin(Target *target, Error **error);

/* Commits what `prepare` did, which needs no record. */
bool target_commit_plain(Target *target, Error **error);

/* Moves rejects out of the list and into the open transaction, if that is the ledger's. Otherwise they must
 * wait for their checkpoint. */
bool target_spill(Target *target, json_t *rejects, Error **error);

/* Stores a checkpoint, and commits unless it has rejects: the caller then looks at lease->skipped first. */
bool target_record(Target *target, const Checkpoint *checkpoint, Error **error);
/* Commits what target_record left open, if anything. */
bool target_commit(Target *target, const Checkpoint *checkpoint, Error **error);

/* Commits, and ends the lease with `ending`. */
bool target_finish(Target *target, const Ending *ending, Error **error);

/* Ends the lease with what an earlier owner's target_finish left in another database. */
bool target_finish_again(Target *target, const json_t *entry, Error **error);
