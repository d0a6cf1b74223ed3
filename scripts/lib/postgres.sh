# shellcheck shell=bash
# A private PostgreSQL in $STATE/postgres, with the default durability.

PG=$STATE/postgres

# The server refuses to run as root.
as_database_owner() {
    if ((EUID == 0)); then
        (cd / && setpriv --reuid postgres --regid postgres --clear-groups "$@")
    else
        "$@"
    fi
}

postgres_control() {
    as_database_owner "$(postgres_programs)/pg_ctl" --silent --timeout 120 -D "$(realpath "$PG")/data" "$@"
}

postgres_running() {
    [[ -d $PG/data ]] && postgres_control status >/dev/null
}

postgres_make_folder() {
    if as_database_owner test -x "$STATE"; then
        mkdir -m700 "$PG"
    else
        ln -s "$(mktemp -d /tmp/tranche-postgres-XXXXXX)" "$PG"
        say "the user postgres cannot enter $STATE, so $PG is a link to $(readlink "$PG")"
    fi
    ((EUID != 0)) || chown postgres: "$PG/"
}

postgres_create() {
    [[ -n $(postgres_programs) ]] || install_postgres_server
    [[ -d $PG ]] || postgres_make_folder
    as_database_owner "$(postgres_programs)/initdb" -D "$(realpath "$PG")/data" --username postgres \
        --auth trust --encoding UTF8 --locale C.UTF-8 --no-sync >/dev/null
    cat >>"$PG/data/postgresql.conf" <<END
listen_addresses = '127.0.0.1'
port = $(port_in "$STATE/postgres.port")
unix_socket_directories = ''
max_connections = 400
END
    cat >"$PG/data/pg_hba.conf" <<END
host all with_password 127.0.0.1/32 scram-sha-256
host all all 127.0.0.1/32 trust
END
}

postgres_up() {
    [[ -d $PG/data ]] || postgres_create
    if ! postgres_running; then
        postgres_control start --log "$(realpath "$PG")/log" >&2 ||
            die "PostgreSQL did not start: $(tail "$PG/log")"
    fi
    echo "export TRANCHE_DB='host=127.0.0.1 port=$(<"$STATE/postgres.port") user=postgres dbname=postgres'"
}

postgres_crash() {
    if postgres_running; then
        postgres_control stop --mode immediate
    fi
}

postgres_down() {
    postgres_crash
    rm -rf "$(realpath "$PG")" "$PG" "$STATE/postgres.port"
}
