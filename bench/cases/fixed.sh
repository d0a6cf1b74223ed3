# Fixed width, against \copy of whole lines and substr. Not for a shape with line breaks.
file=$SCRATCH/data/input.txt
create_source
mapfile -t widths < <(run_sql "SELECT unnest(ARRAY[$(columns 'max(length(NAME::text))')]) FROM source")
from=1 padded='' layout='' cut='' i=0
while read -r column type; do
    padded+=", rpad($column::text, ${widths[i]})"
    layout+=", {\"name\": \"$column\", \"width\": ${widths[i]}}"
    cut+=", rtrim(substr(line, $from, ${widths[i]}))::$type"
    from=$((from + widths[i++]))
done <<<"$(columns 'NAME TYPE' '\n')"
lines_of "concat(${padded#,})" >"$file"

contender 'tranche run' tranche run \
    "$(job_file "\"read\": {\"type\": \"fixed\", \"path\": \"$file\", \"columns\": [${layout#,}]}")"
contender 'psql substr' psql 'CREATE TEMP TABLE lines (line text)' "\\copy lines FROM '$file'" \
    "INSERT INTO target SELECT ${cut#,} FROM lines"
