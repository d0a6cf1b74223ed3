-- Stands in a database other than the repository's that a step writes to. A row is the fence and the last
-- checkpoint of one range, or with part -1 the result of the step's last transaction, until the repository
-- has it too.
CREATE TABLE IF NOT EXISTS tranche.tranche_remote (
    load_id uuid NOT NULL,
    part integer NOT NULL,
    epoch bigint NOT NULL,
    entry text,
    PRIMARY KEY (load_id, part)
)
