# A table from another database, against a pipe between two psql.
export TRANCHE_DB_OTHER="$TRANCHE_DB dbname=other"
run_sql 'DROP DATABASE IF EXISTS other' 'CREATE DATABASE other'
TRANCHE_DB=$TRANCHE_DB_OTHER create_types
TRANCHE_DB=$TRANCHE_DB_OTHER create_source
TRANCHE_DB=$TRANCHE_DB_OTHER run_sql 'ALTER TABLE source ADD PRIMARY KEY (id)'
contender 'tranche run' tranche run \
    "$(job_file '"read": {"type": "query", "table": "source", "key": "id", "connection": "other"}')"
for format in text binary; do
    contender "psql pipe, $format" pipe "psql '$TRANCHE_DB_OTHER' -Xc 'COPY source TO STDOUT (FORMAT $format)'" \
        "COPY target FROM STDIN (FORMAT $format)"
done
