# shellcheck shell=bash
# The Debian packages that each job needs. Other systems must already have their equivalents.

install_for_build() {
    install_packages gcc libc6-dev cmake ninja-build pkg-config libglib2.0-dev libjansson-dev libpq-dev \
        librdkafka-dev libxxhash-dev libyajl-dev zlib1g-dev libzstd-dev libcsv-dev libmicrohttpd-dev \
        libcurl4-openssl-dev
}

install_for_tests() {
    install_for_build
    install_packages libcriterion-dev python3-jsonschema zsh kcat curl openssl gzip zstd tzdata
    install_pgbouncer
}

# The package starts a service, of which the tests have no need.
install_pgbouncer() {
    ! PATH=$PATH:/usr/sbin have pgbouncer || return 0
    install_packages pgbouncer
    [[ ! -d /run/systemd/system ]] || as_root systemctl --quiet disable --now pgbouncer
}

# The packages that check the console, in the versions of the lock file.
install_for_console() {
    local folder=$ROOT/tests/browser

    have npm || install_packages nodejs npm
    [[ ! $folder/node_modules/.package-lock.json -nt $folder/package-lock.json ]] || return 0
    say "installing the npm packages of tests/browser"
    npm ci --prefix "$folder" --ignore-scripts --no-audit --no-fund --loglevel=error >&2
}

install_for_browser() {
    install_for_console
    [[ -n ${CHROMIUM:-} ]] || have chromium || install_packages chromium fonts-dejavu-core
}

install_for_lint() {
    install_for_tests
    install_for_console
    install_packages clang-format clang-tidy shellcheck
}

as_root() {
    if ((EUID == 0)); then
        "$@"
    elif have sudo; then
        sudo "$@"
    else
        die "this needs root or sudo: $*"
    fi
}

install_packages() {
    local package missing=()

    have apt-get || return 0
    for package; do
        [[ $(dpkg-query -Wf '${db:Status-Status}\n' "$package" 2>/dev/null) == installed* ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    say "installing ${missing[*]}"
    as_root apt-get -qq update >&2 &&
        as_root env DEBIAN_FRONTEND=noninteractive \
            apt-get -qqy -o Dpkg::Use-Pty=0 install --no-install-recommends "${missing[@]}" >&2
}

# Prints the folder of the server's programs, or nothing if there is no server.
postgres_programs() {
    if have initdb; then
        dirname "$(realpath "$(command -v initdb)")"
    else
        compgen -G '/usr/lib/postgresql/*/bin/initdb' | sort -V | tail -n1 | xargs -r dirname || true
    fi
}

# Left to itself, the package would create a system cluster and start it.
install_postgres_server() {
    local setting=/etc/postgresql-common/createcluster.d/tranche.conf status=0

    install_packages postgresql-common
    as_root install -Dm644 /dev/null "$setting"
    echo "create_main_cluster = false" | as_root tee "$setting" >/dev/null
    install_packages postgresql || status=$?
    as_root rm "$setting"
    return "$status"
}
