# shellcheck shell=bash
# Probes measure what is not a race between commands. Each prints rows of a table of its own.

print_probe_heading() {
    printf '\n| %-16s | %-56s | %12s |\n' probe measure value
    echo '|------------------|----------------------------------------------------------|-------------:|'
}

# figure MEASURE VALUE
figure() {
    printf '| %-16s | %-56s | %12s |\n' "$PROBE" "$1" "$2"
}

# median_ms COMMAND...: of $REPEATS runs. @N@ in an argument stands for a number that no run has had.
median_ms() {
    local round start

    for ((round = 0; round < REPEATS; round++)); do
        start=${EPOCHREALTIME/./}
        "${@//@N@/$start}" &>"$SCRATCH/out" || die "$* failed: $(<"$SCRATCH/out")"
        echo $((${EPOCHREALTIME/./} - start))
    done >"$SCRATCH/times.probe"
    median_of "$SCRATCH/times.probe" | awk '{ printf "%.1f ms\n", $1 / 1000 }'
}

# given_job NAME STEP_MEMBERS: a job of one step, in the workers' folder.
given_job() {
    mkdir -p "$TRANCHE_JOBS"
    echo "{\"name\": \"$1\", \"steps\": [{\"name\": \"step\", $2}]}" >"$TRANCHE_JOBS/$1.json"
}

probe() (
    PROBE=$1
    export TRANCHE_JOBS=$SCRATCH/jobs.$PROBE
    run_sql 'DROP SCHEMA IF EXISTS tranche, public CASCADE; CREATE SCHEMA public'
    # shellcheck source=/dev/null
    source "$ROOT/bench/probes/$PROBE.sh"
)
