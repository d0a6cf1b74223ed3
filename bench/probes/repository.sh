# What a checkpoint and an idle worker cost the database, in CPU time.
server_cpu_ms() {
    local postmaster

    postmaster=$(run_sql "SELECT split_part(pg_read_file('postmaster.pid'), E'\n', 1)")
    # Its own time and that of its ended children, plus that of the living ones.
    cat /proc/[0-9]*/stat 2>/dev/null | sed 's/(.*)/-/' |
        awk -v parent="$postmaster" -v hz="$(getconf CLK_TCK)" '
            $1 == parent || $4 == parent { ticks += $14 + $15 + $16 + $17 } END { printf "%d\n", ticks * 1000 / hz }' || true
}

chunks=5000 seconds=20
run_sql 'CREATE TABLE target (id int)'
(echo id; seq "$chunks") >"$SCRATCH/ids.csv"
given_job ping '"task": {"type": "sql", "sql": "SELECT 1"}'
"$TRANCHE" migrate >/dev/null
before=$(server_cpu_ms)
"$TRANCHE" import "$SCRATCH/ids.csv" target --chunk 1 &>/dev/null
figure 'a chunk of one row, with its checkpoint' "$((($(server_cpu_ms) - before) * 1000 / chunks)) us"

start_broker
start_workers 4 "$TRANCHE" worker
before=$(server_cpu_ms)
sleep "$seconds"
figure 'a second of heartbeats, sweeps and outbox, per worker' "$((($(server_cpu_ms) - before) * 1000 / seconds / 4)) us"
