-- A publication refuses deletes from a table that has no replica identity.
ALTER TABLE tranche.tranche_reject REPLICA IDENTITY FULL;

-- What a step execution did to the rows of tables. A manager step has only what publishing did.
ALTER TABLE tranche.tranche_step ADD IF NOT EXISTS effects jsonb NOT NULL DEFAULT '{}';
