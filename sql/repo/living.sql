-- The name of a process that uses the repository, or NULL. Every version has this routine.
SELECT min(name) FROM tranche.tranche_living()
