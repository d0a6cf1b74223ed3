# shellcheck shell=bash
# What every script starts with. Results go to stdout, and all else to stderr.
set -euo pipefail
shopt -s inherit_errexit

ROOT=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
TEST_BUILD=$ROOT/build-test

say() {
    printf '%s: %s\n' "${0##*/}" "$*" >&2
}

die() {
    say "$@"
    exit 1
}

# Prints the comment at the top of the running script.
usage() {
    sed -n '2,/^[^#]/s/^# \?//p' "$0"
}

wrong_usage() {
    usage >&2
    exit 2
}

have() {
    command -v "$1" >/dev/null
}

# await SECONDS COMMAND...: runs the command until it succeeds.
await() {
    local deadline=$((SECONDS + $1))
    shift
    until "$@"; do
        ((SECONDS < deadline)) || return 1
        sleep 0.05
    done
}

# configure DIR [CMAKE_OPTION...]
configure() {
    cmake -GNinja -S "$ROOT" -B "$@" --log-level=WARNING >&2
}

configure_for_tests() {
    configure "$TEST_BUILD" -DCMAKE_BUILD_TYPE=Debug -DTRANCHE_TESTS=ON -DTRANCHE_SANITIZE=ON -DTRANCHE_WERROR=ON
}

# Starts private services for as long as this script runs, in a new folder, SCRATCH, and exports their
# addresses. Takes the arguments of `services up`.
services_for_script() {
    local exports variable

    # The caller's own database, broker and settings must play no part.
    for variable in "${!TRANCHE_@}" "${!PG@}"; do
        [[ $variable =~ ^TRANCHE_(SAMPLES|TEST_.*)$ ]] || unset "$variable"
    done
    SCRATCH=$(mktemp -d -t tranche-XXXXXX)
    chmod a+x "$SCRATCH"
    export TRANCHE_DEV_DIR=$SCRATCH/services
    trap clean_scratch EXIT
    exports=$("$ROOT/scripts/services" up "$@")
    eval "$exports"
}

clean_scratch() {
    "$ROOT/scripts/services" down
    rm -rf "$SCRATCH"
}

# run_tests [CRITERION_OPTION...]: those in TEST_BUILD, after `services_for_script --secure`.
run_tests() {
    local log=$TEST_BUILD/tests.log

    export TRANCHE_TEST_SECURE_KAFKA=$TRANCHE_DEV_DIR/kafka/secure.properties
    export TRANCHE_TEST_TIMEOUT=${TRANCHE_TEST_TIMEOUT:-240}
    export G_SLICE=always-malloc ASAN_OPTIONS=abort_on_error=1 UBSAN_OPTIONS=print_stacktrace=1

    say "running the tests; their output goes to $log"
    # Tests spend much of their time waiting for servers, so twice as many run as there are cores.
    "$TEST_BUILD/tests/tranche_tests" --jobs $(($(nproc) * 2)) --color=never "$@" >"$log" 2>&1 ||
        die_with_log "$log" "tests failed"

    # Criterion succeeds when nothing ran, and can miss a report that comes as a test's process exits.
    grep -aq 'Synthesis: Tested: [1-9].*Passing: [1-9]' "$log" || die_with_log "$log" "no test ran"
    ! grep -aqE 'ERROR: [A-Za-z]+Sanitizer|runtime error:' "$log" || die_with_log "$log" "a sanitizer found a fault"
    summarize "$log"
}

# summarize LOG: the tests that failed or were skipped, and the counts.
summarize() {
    grep -aE '^\[(FAIL|SKIP|====)\] ' "$1" || true
}

# die_with_log LOG MESSAGE: tests write to the log side by side, so only the whole has all of a failure.
die_with_log() {
    cat "$1" >&2
    summarize "$1"
    die "$2; the output is also in $1"
}
