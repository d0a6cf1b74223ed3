#include "worker/slots/pool.h"

#include "core/log.h"
#include "core/outage.h"
#include "worker/slots/lock_watch.h"

#define GRACE_US G_TIME_SPAN_SECOND
/* An idle slot keeps its connection this long, unless connections are short. */
#define KEEP_CONNECTION_US G_TIME_SPAN_MINUTE
#define REVIEW_CONNECTION_US (G_TIME_SPAN_SECOND / 4)
#define MOST_YIELD_MS 100

typedef struct {
    Pool *pool;
    int index;
    GThread *thread;
    _Atomic Halt halt;
    bool engaged;

    /* Of the work in hand, under the pool's lock. */
    int64_t epoch;
    Host *host;
    int64_t unwanted_since_us;
} Slot;

struct Pool {
    PoolSettings settings;
    GMutex lock;
    GCond offered, closing;
    Slot *slots;
    int started, idle;
    int engaged;              /* slots that own work */
    GQueue offers;            /* of work ids */
    bool missed;              /* work has come since a slot last began to look */
    int64_t roll_calls;       /* each has every idle slot ask for what it owns */
    int64_t due_id, due_us;   /* the postponed work that is due next, or 0 */
    _Atomic int64_t ended_us; /* when a lease last ended, other than to wait for a server */
    Halt draining;
    Error *fault;
    LockWatch *locks;
};

/* Under the lock: waits for a signal until the deadline, or offers postponed work as it comes due. */
static void await_signal(Pool *pool, int64_t deadline_us)
{
    if (pool->due_id && pool->due_us <= g_get_monotonic_time()) {
        g_queue_push_tail(&pool->offers, GSIZE_TO_POINTER(pool->due_id));
        pool->due_id = 0;
    } else {
        g_cond_wait_until(&pool->offered, &pool->lock,
                          pool->due_id ? MIN(pool->due_us, deadline_us) : deadline_us);
    }
}

static void note_due(Pool *pool, const Claim *claim)
{
    int64_t due_us = g_get_monotonic_time() + claim->due_ms * G_TIME_SPAN_MILLISECOND;

    g_mutex_lock(&pool->lock);
    if (!pool->due_id || due_us < pool->due_us) {
        pool->due_id = claim->due_id;
        pool->due_us = due_us;
        g_cond_broadcast(&pool->offered);
    }
    g_mutex_unlock(&pool->lock);
}

/* Waits until there is reason to look for work. False when the slot should end. */
static bool await_offer(Pool *pool, Repo *repo, int64_t *hint)
{
    int64_t since_us = g_get_monotonic_time();

    g_mutex_lock(&pool->lock);
    int64_t roll_calls = pool->roll_calls;

    pool->idle++;
    while (!pool->draining && !pool->missed && g_queue_is_empty(&pool->offers) &&
           roll_calls == pool->roll_calls) {
        int64_t now_us = g_get_monotonic_time();

        if (connect_is_crowded() || now_us - since_us > KEEP_CONNECTION_US)
            g_clear_pointer(&repo, repo_disconnect);
        await_signal(pool, now_us + (repo ? REVIEW_CONNECTION_US : G_TIME_SPAN_HOUR));
    }
    pool->idle--;
    pool->missed = false;
    *hint = (int64_t)GPOINTER_TO_SIZE(g_queue_pop_head(&pool->offers));
    bool open = !pool->draining;

    g_mutex_unlock(&pool->lock);
    return open;
}

static bool pause_for(Pool *pool, int64_t wait_ms)
{
    int64_t deadline_us = g_get_monotonic_time() + wait_ms * G_TIME_SPAN_MILLISECOND;

    g_mutex_lock(&pool->lock);
    while (!pool->draining && g_cond_wait_until(&pool->closing, &pool->lock, deadline_us))
        continue;
    bool open = !pool->draining;

    g_mutex_unlock(&pool->lock);
    return open;
}

static void hold(Slot *slot, int64_t epoch, Host *host)
{
    g_mutex_lock(&slot->pool->lock);
    slot->epoch = epoch;
    slot->host = host;
    slot->unwanted_since_us = 0;
    slot->halt = slot->pool->draining;
    g_mutex_unlock(&slot->pool->lock);
}

/* Notes whether a slot owns work. One that takes some leaves to another what it has not seen yet. */
static void engage(Slot *slot, bool engaged, bool more)
{
    Pool *pool = slot->pool;

    g_mutex_lock(&pool->lock);
    pool->engaged += engaged - slot->engaged;
    slot->engaged = engaged;
    more |= engaged && pool->missed;
    g_mutex_unlock(&pool->lock);
    if (more)
        pool_nudge(pool);
}

static void note_fault(Pool *pool, const Error *fault)
{
    g_mutex_lock(&pool->lock);
    if (fault && !pool->fault)
        pool->fault = g_error_copy(fault);
    g_mutex_unlock(&pool->lock);
}

/* Work that lacks connections while other slots use them only waits for its turn, however long that takes. */
static int64_t patience_of(Pool *pool)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&pool->lock);
    int64_t patience_ms = pool->settings.patience_ms;
    bool moving =
        pool->engaged > 1 || g_get_monotonic_time() - pool->ended_us < patience_ms * G_TIME_SPAN_MILLISECOND;

    return moving && connect_is_crowded() ? 0 : patience_ms;
}

static Executed execute(Slot *slot, Executor *executor, Ledger *ledger, Lease *lease)
{
    const PoolSettings *settings = &slot->pool->settings;
    g_autoptr(Host) host = host_new(settings->default_db, settings->schema);

    log_enter((LogScope){lease->job, lease->execution_id, lease->step_name});
    if (settings->presence->serves && lease->step_name && !lease->wait_reason)
        log_info("%s", lease->takeovers ? "taking over" : "starting");
    hold(slot, lease->epoch, host);
    lock_watch_add(slot->pool->locks, lease->epoch, host);

    Executed executed = executor_run(executor, lease, host, &slot->halt, patience_of(slot->pool));

    lock_watch_remove(slot->pool->locks, lease->epoch);
    note_fault(slot->pool, executed.fault);
    g_clear_error(&executed.fault);
    hold(slot, 0, NULL);
    log_enter((LogScope){0});
    engage(slot, !executed.over, false);
    if (executed.over && !executed.postponed) {
        slot->pool->ended_us = g_get_monotonic_time();
        settings->ended(settings->data, ledger, lease, &executed);
    }
    /* Slots that each kept one connection while they tried for a second would starve each other. */
    if (executed.postponed && ledger->repo && connect_is_crowded()) {
        repo_disconnect(ledger->repo);
        executed.wait_ms = g_random_int_range(0, MOST_YIELD_MS);
    }
    return executed;
}

/* A slot that was waiting to try its work again hands it over before it ends. */
static void hand_over(Slot *slot, Executor *executor, Ledger *ledger, Claimant claimant)
{
    Claim claim = {0};

    claimant.pick_up = false;
    ledger->claim(ledger, &claimant, &claim, NULL);
    g_autoptr(Lease) lease = claim.lease;

    if (lease)
        execute(slot, executor, ledger, lease);
}

static void *run_slot(void *data)
{
    Slot *slot = data;
    Pool *pool = slot->pool;
    const PoolSettings *settings = &pool->settings;
    const Presence *presence = settings->presence;
    g_autoptr(Ledger) ledger = settings->ledger->share(settings->ledger);
    g_autoptr(Executor) executor = executor_new(ledger, settings->auto_partitions);
    Claimant claimant = {presence->worker_id, presence->name, slot->index,
                         presence->serves ? 0 : presence->worker_id, .pick_up = settings->pick_up};
    Outage outage = {"a slot"};
    Executed last = {.over = true};

    for (bool open = await_offer(pool, ledger->repo, &claimant.hint); open;) {
        g_autoptr(Error) cause = NULL;
        Claim claim;

        if (!ledger->claim(ledger, &claimant, &claim, &cause)) {
            ledger->reset(ledger);
            open = pause_for(pool, outage_failed(&outage, cause));
            note_fault(pool, outage_is_fault(&outage) ? cause : NULL);
            continue;
        }
        g_autoptr(Lease) lease = claim.lease;

        outage_over(&outage);
        if (claim.due_id)
            note_due(pool, &claim);
        claimant.hint = 0;
        engage(slot, lease != NULL, lease && lease->more);
        last = lease ? execute(slot, executor, ledger, lease) : (Executed){.over = true};
        open = lease ? pause_for(pool, last.wait_ms) : await_offer(pool, ledger->repo, &claimant.hint);
    }
    if (!last.over && presence->serves)
        hand_over(slot, executor, ledger, claimant);
    return NULL;
}

Pool *pool_open(const PoolSettings *settings)
{
    Pool *pool = g_new0(Pool, 1);

    pool->settings = *settings;
    pool->slots = g_new0(Slot, settings->presence->slots);
    g_mutex_init(&pool->lock);
    g_cond_init(&pool->offered);
    g_cond_init(&pool->closing);
    pool->locks = lock_watch_open();
    return pool;
}

void pool_offer(Pool *pool, int64_t work_id)
{
    g_mutex_lock(&pool->lock);
    bool has_idle = pool->idle > (int)pool->offers.length;
    bool can_start = !pool->draining && pool->started < pool->settings.presence->slots;

    if (!has_idle && can_start) {
        Slot *slot = &pool->slots[pool->started];

        *slot = (Slot){pool, pool->started++};
        slot->thread = g_thread_new("slot", run_slot, slot);
    }
    /* A slot that comes free chooses for itself, so that a huge job's assignments do not crowd
     * out the rest. */
    if (has_idle || can_start || !pool->settings.pick_up)
        g_queue_push_tail(&pool->offers, GSIZE_TO_POINTER(work_id));
    else
        pool->missed = true;
    g_cond_signal(&pool->offered);
    g_mutex_unlock(&pool->lock);
}

void pool_nudge(Pool *pool)
{
    if (!pool->settings.pick_up)
        return;
    g_mutex_lock(&pool->lock);
    bool has_free = pool->engaged < pool->started;

    pool->missed |= has_free;
    g_cond_signal(&pool->offered);
    g_mutex_unlock(&pool->lock);
    if (!has_free)
        pool_offer(pool, 0);
}

void pool_drain(Pool *pool, Halt halt)
{
    g_mutex_lock(&pool->lock);
    pool->draining = MAX(pool->draining, halt);
    for (int i = 0; i < pool->started; i++)
        pool->slots[i].halt = MAX(pool->slots[i].halt, halt);
    g_cond_broadcast(&pool->offered);
    g_cond_broadcast(&pool->closing);
    g_mutex_unlock(&pool->lock);
}

bool pool_check(Pool *pool, Error **error)
{
    g_mutex_lock(&pool->lock);
    bool sound = !pool->fault || error_set(error, ERROR_FAILED, "%s", pool->fault->message);

    g_mutex_unlock(&pool->lock);
    return sound;
}

bool pool_is_idle(Pool *pool)
{
    bool idle = true;

    g_mutex_lock(&pool->lock);
    for (int i = 0; i < pool->started; i++)
        idle = idle && !pool->slots[i].host;
    g_mutex_unlock(&pool->lock);
    return idle;
}

static void judge_claim(Slot *slot, const json_t *should_stop)
{
    int64_t now_us = g_get_monotonic_time();

    if (json_is_false(should_stop))
        return;
    slot->halt = should_stop ? HALT_STOP : MAX(slot->halt, HALT_HAND_OVER);
    if (!slot->unwanted_since_us)
        slot->unwanted_since_us = now_us;
    else if (now_us - slot->unwanted_since_us > GRACE_US)
        host_interrupt(slot->host);
}

bool pool_beat(Pool *pool, Repo *repo, Presence *presence, Error **error)
{
    g_autofree int64_t *epochs = g_new0(int64_t, presence->slots);

    /* The answer says nothing about claims that are made while it is on its way. */
    g_mutex_lock(&pool->lock);
    for (int i = 0; i < pool->started; i++)
        epochs[i] = pool->slots[i].epoch;
    int busy = pool->started - pool->idle;

    g_mutex_unlock(&pool->lock);
    g_autoptr(json_t) blocked = lock_watch_report(pool->locks);
    g_autoptr(json_t) claims = presence_report(repo, presence, blocked, error);

    g_mutex_lock(&pool->lock);
    for (int i = 0; claims && i < pool->started; i++) {
        if (epochs[i] && epochs[i] == pool->slots[i].epoch)
            judge_claim(&pool->slots[i], json_object_get(claims, DB_LONG(epochs[i])));
    }
    /* A claim whose connection broke can commit after its slot has asked again and found nothing. */
    if ((int)json_object_size(claims) > busy) {
        pool->roll_calls++;
        g_cond_broadcast(&pool->offered);
    }
    g_mutex_unlock(&pool->lock);
    return claims != NULL;
}

void pool_stop_work(Pool *pool)
{
    g_mutex_lock(&pool->lock);
    for (int i = 0; i < pool->started; i++) {
        if (pool->slots[i].host)
            judge_claim(&pool->slots[i], json_true());
    }
    g_mutex_unlock(&pool->lock);
}

void pool_interrupt(Pool *pool)
{
    g_mutex_lock(&pool->lock);
    for (int i = 0; i < pool->started; i++) {
        if (pool->slots[i].host)
            host_interrupt(pool->slots[i].host);
    }
    g_mutex_unlock(&pool->lock);
}

void pool_close(Pool *pool)
{
    pool_drain(pool, HALT_HAND_OVER);
    for (int i = 0; i < pool->started; i++)
        g_thread_join(pool->slots[i].thread);
    lock_watch_close(pool->locks);
    g_clear_error(&pool->fault);
    g_queue_clear(&pool->offers);
    g_cond_clear(&pool->offered);
    g_cond_clear(&pool->closing);
    g_mutex_clear(&pool->lock);
    g_free(pool->slots);
    g_free(pool);
}
