# JSON Lines, against \copy to jsonb and INSERT ... SELECT.
file=$SCRATCH/data/input.jsonl
create_source
lines_of 'row_to_json(source)' >"$file"
contender 'tranche import' tranche import "$file" target
contender 'psql jsonb' psql 'CREATE TEMP TABLE lines (line jsonb)' \
    "\\copy lines FROM '$file' (FORMAT csv, QUOTE E'\\x01', DELIMITER E'\\x02')" \
    'INSERT INTO target SELECT fields.* FROM lines, jsonb_populate_record(NULL::target, line) AS fields'
