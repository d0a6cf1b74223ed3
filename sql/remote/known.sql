-- Whether load $1 was ever planned, and whether it has committed anything.
SELECT count(*) > 0, count(entry) > 0 FROM tranche.tranche_remote WHERE load_id = $1
