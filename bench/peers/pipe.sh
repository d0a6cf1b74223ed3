# pipe PRODUCER STATEMENT: a shell command whose output psql reads.
COMMAND=(bash -o pipefail -c "$1 | psql \"\$TRANCHE_DB\" -Xc \"\$0\"" "$2")
