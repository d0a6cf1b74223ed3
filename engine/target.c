#include "engine/target.h"

bool target_open(Target *target, Work *work, Role role, const Context *settings, Error **error)
{
    const char *connection = context_string(settings, "connection");
    Repo *repo = work->ledger->repo;

    *target = (Target){.work = work};
    if (!(item_traits(role, settings) & TRAIT_TRANSACTION))
        return true;
    target->separate = connection || !repo;
    target->db = target->separate ? host_open(work->host, connection, error) : repo_db(repo, error);
    if (!target->db)
        return false;
    if (connection && repo)
        target->remote = (Remote){target->db,        work->host->schema, work->lease->load_id,
                                  work->lease->part, work->lease->epoch, connection};
    work->host->transaction = target->db;
    host_watch(work->host, target->db);
    return true;
}

void target_close(Target *target)
{
    g_clear_pointer(&target->entries, json_decref);
    g_clear_pointer(&target->unreplayed, json_decref);
    if (!target->db)
        return;
    host_unwatch(target->work->host, target->db);
    target->work->host->transaction = NULL;
    if (target->separate)
        db_close(target->db);
    target->db = NULL;
}

/* A successor's fence may have expired, and a later epoch may be one that the repository has lost. So the
 * repository says whose the work is. */
bool target_take(Target *target, int part, Error **error)
{
    const Lease *lease = target->work->lease;
    int64_t latest;

    if (!target->remote.db)
        return true;
    target->remote.part = part;
    json_decref(target->entries);
    target->entries = remote_take(&target->remote, &latest, error);
    if (!target->entries)
        return false;
    g_autoptr(json_t) answer = repo_call(target->work->ledger->repo, "confirm",
                                         json_pack("{sI sI sI}", "work", (json_int_t)lease->work_id, "epoch",
                                                   (json_int_t)lease->epoch, "latest", (json_int_t)latest),
                                         CALL_PLAIN, error);

    g_strlcpy(target->launched, context_string_or(answer, "launched", ""), sizeof target->launched);
    target->completions = context_long(answer, "completions", 0);
    return answer &&
           (latest == lease->epoch ||
            error_set(error, ERROR_FENCED,
                      "the repository has lost commits that the target has, so this claim is out of date"));
}

static const json_t *last_ending(const Target *target)
{
    return json_object_get(target->entries, DB_LONG(REMOTE_WHOLE_STEP));
}

const json_t *target_unreported(const Target *target)
{
    const json_t *entry = last_ending(target);

    return context_long(entry, "completions", 0) >= target->completions ? entry : NULL;
}

bool target_owns(const Target *target, const json_t *entry)
{
    return strcmp(context_string_or(entry, "launched", target->launched), target->launched) == 0;
}

void target_sign(const Target *target, json_t *entry, int64_t number)
{
    context_set_long(entry, "number", number);
    context_set_long(entry, "execution", target->work->lease->execution_id);
    context_set_string(entry, "launched", target->launched);
}

static bool shares_ledger(const Target *target)
{
    return target->db && !target->separate;
}

bool target_begin(Target *target, Error **error)
{
    Ledger *ledger = target->work->ledger;

    if (target->open)
        return true;
    target->open = true;
    if (!target->separate)
        return !target->db || ledger->begin(ledger, target->work->lease, error);
    return db_exec(target->db, "BEGIN; SET CONSTRAINTS ALL IMMEDIATE", error) &&
           (!target->remote.db || remote_enter(&target->remote, error));
}

bool target_commit_plain(Target *target, Error **error)
{
    target->open = false;
    return !target->db || db_commit(target->db, error);
}

/* Without a repository nothing tells what became of a commit whose answer was lost, so it must
 * not be redone. */
static bool commit_unrecorded(Db *db, Error **error)
{
    g_autoptr(Error) cause = NULL;

    if (db_commit(db, &cause))
        return true;
    if (!error_is(cause, ERROR_DISCONNECTED))
        return error_pass(error, &cause);
    return error_set(
        error, ERROR_FAILED,
        "the connection was lost during a commit, and the memory repository cannot tell whether it "
        "took effect: %s",
        cause->message);
}

static bool commit_separately(Target *target, const json_t *entry, Error **error)
{
    if (!target->separate)
        return true;
    if (!target->remote.db)
        return commit_unrecorded(target->db, error);
    return remote_store(&target->remote, entry, error) && db_commit(target->db, error);
}

bool target_spill(Target *target, json_t *rejects, Error **error)
{
    Ledger *ledger = target->work->ledger;

    if (!shares_ledger(target))
        return true;
    g_autoptr(Checkpoint) part = json_pack("{sO}", "rejects", rejects);

    return ledger->record(ledger, target->work->lease, part, RECORD_REJECTS, error) &&
           json_array_clear(rejects) == 0;
}

bool target_record(Target *target, const Checkpoint *checkpoint, Error **error)
{
    Ledger *ledger = target->work->ledger;
    Lease *lease = target->work->lease;

    target->work->host->checkpoints++;
    target->open = target->separate || json_array_size(json_object_get(checkpoint, "rejects")) > 0;
    if (target->open && !shares_ledger(target) && !ledger->begin(ledger, lease, error))
        return false;
    return ledger->record(ledger, lease, checkpoint, target->open ? RECORD_HOLD : RECORD_COMMIT, error);
}

bool target_commit(Target *target, const Checkpoint *checkpoint, Error **error)
{
    Ledger *ledger = target->work->ledger;
    bool open = target->open;

    target->open = false;
    return !open || (commit_separately(target, checkpoint, error) && ledger->commit(ledger, error));
}

static bool report(Target *target, const Ending *ending, Error **error)
{
    Work *work = target->work;
    WorkResult result = *work->result;
    /* Unless the report is part of the same transaction, the effects now stand whatever becomes of it. */
    bool stands = !(shares_ledger(target) && target->open);

    result.ending = *ending;
    result.effects = work->host->effects;
    if (stands) {
        ending_set(&work->result->ending, ending->status, ending->exit_code, ending->message);
        work->result->effects = result.effects;
    }
    target->open = false;
    if (target->db)
        host_unwatch(work->host, target->db);
    if (!work->ledger->finish(work->ledger, work->lease, &result, error))
        return false;
    if (target->remote.db && !work->lease->partition)
        remote_end(&target->remote, NULL);
    return true;
}

bool target_finish(Target *target, const Ending *ending, Error **error)
{
    g_autoptr(json_t) entry = ending_to_json(ending);

    target_sign(target, entry, context_long(last_ending(target), "number", 0) + 1);
    context_set_long(entry, "completions", target->completions);
    context_set_long(entry, "written", target->work->result->written);
    json_object_set_new(entry, "effects", effects_to_json(&target->work->host->effects));
    json_object_set(entry, "exported", target->work->host->exported);
    return (!target->open || commit_separately(target, entry, error)) && report(target, ending, error);
}

bool target_finish_again(Target *target, const json_t *entry, Error **error)
{
    g_auto(Ending) ending = {0};

    ending_set(&ending, STATUS_COMPLETED, context_string(entry, "exit_code"), NULL);
    target->work->result->written = context_long(entry, "written", 0);
    target->work->host->effects = effects_from_json(json_object_get(entry, "effects"));
    json_object_update(target->work->host->exported, json_object_get(entry, "exported"));
    return report(target, &ending, error);
}
