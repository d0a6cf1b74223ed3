# pgloader FILE
install_packages pgloader
COMMAND=(pgloader --root-dir "$SCRATCH/pgloader" --type csv --with 'skip header = 1' --with "fields terminated by ','"
    --with 'fields escaped by double-quote' --with 'keep unquoted blanks' "$1"
    "postgresql://$(run_sql "SELECT format('%s@127.0.0.1:%s/%s', user, inet_server_port(), current_database())")?target")
