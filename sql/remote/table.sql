-- These stand in a database other than the repository's that a step writes to.

-- The fence and the last checkpoint of one range, or with part -1 the result of the step's last transaction.
CREATE TABLE IF NOT EXISTS tranche.tranche_remote (
    load_id uuid NOT NULL,
    part integer NOT NULL,
    epoch bigint NOT NULL,
    entry text,
    PRIMARY KEY (load_id, part)
);

-- The recent entries, for a repository that has lost more than the last one. Number 0 notes that the step ended.
CREATE TABLE IF NOT EXISTS tranche.tranche_remote_log (
    load_id uuid NOT NULL,
    part integer NOT NULL,
    number bigint NOT NULL,
    entry text,
    written_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (load_id, part, number)
);
CREATE INDEX IF NOT EXISTS tranche_remote_log_by_age ON tranche.tranche_remote_log (written_at)
