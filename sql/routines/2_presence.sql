-- Who is alive, and taking work from those who are not. Advisory locks are keyed on a table of this schema and
-- a number: a worker holds (tranche_worker, its id) for its session, and each transaction of a claim holds
-- (tranche_work, its epoch).

CREATE OR REPLACE FUNCTION tranche.tranche_lock_id(id bigint) RETURNS integer LANGUAGE sql IMMUTABLE AS $$
    SELECT (id % 2147483647)::integer
$$;

-- A worker whose connection is gone is dead at once, and a silent one when its lease ends. After a restart of
-- the server, everyone has one lease in which to come back. Trying a worker's lock costs far less than listing
-- the server's locks, but tells nothing of the session that holds it, which therefore remembers that it does.
CREATE OR REPLACE FUNCTION tranche.tranche_lives(worker tranche.tranche_worker) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    RETURN CASE
        WHEN worker.heartbeat_at < pg_postmaster_start_time()
            THEN clock_timestamp() < pg_postmaster_start_time() + worker.lease
        WHEN clock_timestamp() >= worker.heartbeat_at + worker.lease THEN false
        WHEN current_setting('tranche_presence.holds_' || worker.worker_id, true) = 'yes' THEN true
        ELSE NOT pg_try_advisory_xact_lock_shared(
            'tranche_worker'::regclass::oid::integer, tranche_lock_id(worker.worker_id))
    END;
END $$;

CREATE OR REPLACE FUNCTION tranche.tranche_living() RETURNS SETOF tranche.tranche_worker LANGUAGE plpgsql AS $$
BEGIN
    RETURN QUERY SELECT * FROM tranche_worker AS worker WHERE tranche_lives(worker);
END $$;

-- Says that a process lives, and registers it if it has no id yet. Returns its id, and for each epoch that it
-- owns whether that should stop.
CREATE OR REPLACE FUNCTION tranche.tranche_heartbeat(p jsonb) RETURNS jsonb
LANGUAGE plpgsql SET search_path = tranche, pg_temp AS $$
DECLARE
    me bigint := coalesce(nullif((p ->> 'worker')::bigint, 0), nextval('tranche_worker_worker_id_seq'));
    term interval := (p ->> 'lease_ms')::bigint * interval '1 ms';
    class integer := 'tranche_worker'::regclass::oid::integer;
    known boolean := (p ->> 'worker') <> '0';
    waits jsonb := coalesce(p -> 'blocked', '{}');
BEGIN
    -- This waits for those who only try the lock, but not for an earlier session of the worker's that still has it.
    IF pg_try_advisory_xact_lock_shared(class, tranche_lock_id(me)) THEN
        PERFORM pg_advisory_lock(class, tranche_lock_id(me)), set_config('tranche_presence.holds_' || me, 'yes', false);
    END IF;
    -- A heartbeat that a crash loses does no harm, and a slow disk must not make anyone look dead. But a new id
    -- must not be given out twice; that of a `run` reaches the disk with its launch.
    IF known OR NOT (p ->> 'serves')::boolean THEN
        SET LOCAL synchronous_commit = off;
    END IF;
    IF known THEN
        PERFORM FROM tranche_worker WHERE worker_id = me AND heartbeat_at > now() - term / 10 AND blocked = waits;
    END IF;
    IF NOT (known AND FOUND) THEN
        INSERT INTO tranche_worker (worker_id, name, view, slots, serves, lease)
        VALUES (me, p ->> 'name', coalesce(p ->> 'view', ''), (p ->> 'slots')::integer, (p ->> 'serves')::boolean, term)
        ON CONFLICT (worker_id) DO UPDATE SET heartbeat_at = now(), blocked = waits;
    END IF;
    IF NOT known THEN
        RETURN jsonb_build_object('worker', me);
    END IF;
    RETURN jsonb_build_object('worker', me, 'claims', (
        SELECT jsonb_object_agg(epoch, status NOT IN ('STARTING', 'STARTED'))
        FROM tranche_work JOIN batch_job_execution USING (job_execution_id)
        WHERE owner = me));
END $$;

CREATE OR REPLACE FUNCTION tranche.tranche_leave(p jsonb) RETURNS jsonb
LANGUAGE plpgsql SET search_path = tranche, pg_temp AS $$
BEGIN
    SET LOCAL synchronous_commit = off;
    DELETE FROM tranche_worker WHERE worker_id = (p ->> 'worker')::bigint;
    RETURN '{}';
END $$;

-- Ends the transaction that an epoch has open, and keeps it from opening another until the caller commits.
-- Without the right to end it, the fence still keeps it from committing.
CREATE OR REPLACE FUNCTION tranche.tranche_evict(epoch bigint) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    class integer := 'tranche_work'::regclass::oid::integer;
BEGIN
    FOR attempt IN 1..100 LOOP
        EXIT WHEN pg_try_advisory_xact_lock(class, tranche_lock_id(epoch));
        PERFORM pg_terminate_backend(pid) FROM pg_locks
        WHERE locktype = 'advisory' AND classid = class::oid AND objid = tranche_lock_id(epoch)::oid AND objsubid = 2
          AND granted AND database = (SELECT oid FROM pg_database WHERE datname = current_database());
        PERFORM pg_sleep(0.005);
    END LOOP;
EXCEPTION WHEN insufficient_privilege THEN
    NULL;
END $$;

-- Whatever cut a sweeper off may have cut the others off too. Given the watch of its last sweep, returns this
-- one's, in which "back_at" is when it last had a new connection or a long silence behind it.
CREATE OR REPLACE FUNCTION tranche.tranche_watch(last jsonb) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
    interrupted boolean := (last ->> 'backend')::integer <> pg_backend_pid()
        OR now() > (last ->> 'at')::timestamptz + (SELECT min(lease) / 2 FROM tranche_worker WHERE serves);
BEGIN
    RETURN jsonb_build_object(
        'backend', pg_backend_pid(), 'at', now(),
        'back_at', CASE WHEN interrupted THEN now() ELSE (last ->> 'back_at')::timestamptz END);
END $$;

-- Gives the caller up to `most` of the executions that are overdue for a decision. Other sweepers leave them alone
-- until they are overdue again.
CREATE OR REPLACE FUNCTION tranche.tranche_take_overdue(overdue timestamptz, most integer) RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE
    due bigint[] := ARRAY(
        SELECT job_execution_id FROM (
            SELECT job_execution_id, news_at FROM tranche_execution WHERE stage <> 'ended' AND runner = 0 AND news > heard
            UNION
            (SELECT DISTINCT ON (job_name) job_execution_id, news_at FROM tranche_execution
             WHERE stage <> 'ended' AND stage = 'waiting' ORDER BY job_name, job_execution_id)) AS undecided
        WHERE news_at < overdue ORDER BY news_at LIMIT most);
    taken jsonb;
BEGIN
    IF due = '{}' THEN
        RETURN NULL;
    END IF;
    WITH noted AS (
        UPDATE tranche_execution SET news_at = now()
        WHERE job_execution_id = ANY (ARRAY(
            SELECT job_execution_id FROM tranche_execution WHERE job_execution_id = ANY (due) AND news_at < overdue
            FOR NO KEY UPDATE SKIP LOCKED))
        RETURNING job_execution_id)
    SELECT jsonb_agg(job_execution_id ORDER BY job_execution_id) INTO taken FROM noted;
    RETURN taken;
END $$;

-- Frees the work of dead workers. Returns how much waits, the executions that are overdue for a decision, and
-- those whose `run` has died.
CREATE OR REPLACE FUNCTION tranche.tranche_sweep(p jsonb) RETURNS jsonb
LANGUAGE plpgsql SET search_path = tranche, pg_temp AS $$
DECLARE
    -- Owners are listed before the living are, so that nobody who joins in between is taken for dead.
    claimed tranche_work[] := ARRAY(SELECT w FROM tranche_work AS w WHERE owner IS NOT NULL AND runner = 0);
    runners bigint[] := ARRAY(SELECT runner FROM tranche_execution WHERE stage <> 'ended' AND runner <> 0);
    watch jsonb := tranche_watch(p -> 'watch');
    living bigint[] := ARRAY(
        SELECT worker_id FROM tranche_living()
        UNION ALL
        SELECT worker_id FROM tranche_worker WHERE now() < (watch ->> 'back_at')::timestamptz + lease);
    overdue timestamptz := now() - (p ->> 'overdue_ms')::bigint * interval '1 ms';
    lost tranche_work;
    taken jsonb := '[]';
BEGIN
    IF pg_try_advisory_xact_lock('tranche_outbox'::regclass::oid::integer, 0) THEN
        FOR lost IN SELECT * FROM unnest(claimed) WHERE owner <> ALL (living) LOOP
            PERFORM tranche_evict(lost.epoch);
            UPDATE tranche_work
            SET owner = NULL, slot = NULL, epoch = NULL, queued_at = now(),
                losses = losses + (NOT EXISTS (
                    SELECT FROM tranche_worker
                    WHERE worker_id = lost.owner AND heartbeat_at < pg_postmaster_start_time()))::integer
            WHERE work_id = (
                SELECT work_id FROM tranche_work WHERE work_id = lost.work_id AND epoch = lost.epoch
                FOR UPDATE SKIP LOCKED);
            CONTINUE WHEN NOT FOUND;
            UPDATE tranche_step SET takeovers = takeovers + 1 WHERE step_execution_id = lost.step_execution_id;
            PERFORM tranche_announce(lost);
            taken := taken || to_jsonb(lost.job_execution_id);
        END LOOP;
        DELETE FROM tranche_worker WHERE worker_id IN (
            SELECT worker_id FROM tranche_worker
            WHERE worker_id <> ALL (living) AND heartbeat_at < now() - lease
              AND NOT EXISTS (SELECT FROM tranche_work WHERE owner = worker_id)
            FOR UPDATE SKIP LOCKED);
    END IF;
    RETURN jsonb_build_object(
        'watch', watch,
        'taken', taken,
        'waiting', (
            SELECT count(*) FROM (
                SELECT FROM tranche_work WHERE runner = 0 AND owner IS NULL AND NOT held AND due_at <= now()
                LIMIT 1000) AS w),
        'orphaned', (
            SELECT jsonb_agg(job_execution_id) FROM tranche_execution
            WHERE stage <> 'ended' AND runner = ANY (runners) AND runner <> ALL (living)),
        'overdue', tranche_take_overdue(overdue, (p ->> 'most')::integer));
END $$;
