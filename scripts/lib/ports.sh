# shellcheck shell=bash

# Prints the port noted in a file. The first call picks one that no socket has, below the range that the
# kernel hands out to clients.
port_in() {
    local port

    until [[ -s $1 ]]; do
        port=$((12000 + SRANDOM % 20000))
        grep -qsF "$(printf ':%04X ' "$port")" /proc/net/tcp /proc/net/tcp6 || echo "$port" >"$1"
    done
    cat "$1"
}
