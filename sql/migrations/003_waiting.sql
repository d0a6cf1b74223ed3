-- Work that was postponed waits without an owner until it is due.
ALTER TABLE tranche.tranche_work
    ADD IF NOT EXISTS due_at timestamptz NOT NULL DEFAULT '-infinity',
    ADD IF NOT EXISTS breaks integer NOT NULL DEFAULT 0, -- connections that ended under it since the last progress
    ADD IF NOT EXISTS wait_reason text, -- why it was postponed, until it makes progress
    ADD IF NOT EXISTS waiting_since timestamptz; -- for that reason
CREATE INDEX IF NOT EXISTS tranche_work_postponed ON tranche.tranche_work (runner, due_at)
WHERE owner IS NULL AND wait_reason IS NOT NULL;
