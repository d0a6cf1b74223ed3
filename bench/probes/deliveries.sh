# Imports into a table that has had a thousand files, and a million: half of them under one name, a tenth with skips.
run_sql 'CREATE TABLE target (id bigint, name text)'

# deliver NAME FIRST_ID: a thousand rows. Keeps the most memory that any import took.
deliver() {
    { echo id,name; seq -f '%.0f,row' "$2" $(($2 + 999)); } >"$SCRATCH/$1"
    /usr/bin/time -f %M -a -o "$SCRATCH/peaks" "$TRANCHE" import "$SCRATCH/$1" target
}

resend() {
    deliver "copy-$1.csv" 1 || (($? == 3))
}

# Copies the first file's row until there are this many.
grow_to() {
    run_sql "\\set total $1" "\\i $ROOT/bench/probes/deliveries.sql" 'VACUUM ANALYZE' CHECKPOINT >/dev/null
}

deliver daily.csv 1 &>/dev/null
for total in 1000 1000000; do
    grow_to "$total"
    figure "$total files: import under a new name" "$(median_ms deliver @N@.csv @N@)"
    figure "$total files: import under the daily name" "$(median_ms deliver daily.csv @N@)"
    figure "$total files: a copy of the first" "$(median_ms resend @N@)"
    figure "$total files: files JOB" "$(median_ms "$TRANCHE" files import-target)"
    figure "$total files: most memory of an import" "$(sort -n "$SCRATCH/peaks" | awk 'END { printf "%d MB", $1 / 1024 }')"
done
