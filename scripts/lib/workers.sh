# shellcheck shell=bash
# Workers in the background, with their logs in SCRATCH.

WORKERS=()

# start_workers COUNT COMMAND...: returns when each is ready for requests.
start_workers() {
    local log

    while ((${#WORKERS[@]} < $1)); do
        log=$SCRATCH/worker-${#WORKERS[@]}.log
        : >"$log"
        setsid "${@:2}" </dev/null &>>"$log" &
        WORKERS+=($!)
        await 60 grep -q 'ready for requests' "$log" || die "a worker did not start: $(<"$log")"
    done
}

stop_workers() {
    ((${#WORKERS[@]} == 0)) || kill "${WORKERS[@]}" 2>/dev/null || true
    wait
}
