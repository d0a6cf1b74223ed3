# tranche ARGUMENT...: with an empty repository whose tables exist.
run_sql 'DROP SCHEMA IF EXISTS tranche CASCADE'
"$TRANCHE" migrate &>"$SCRATCH/err" || die "tranche migrate failed: $(<"$SCRATCH/err")"
COMMAND=("$TRANCHE" "$@" --json)
