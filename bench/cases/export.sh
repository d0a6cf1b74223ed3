# A table to a CSV file, against \copy to.
file=$SCRATCH/data/output.csv
create_source
reset() { rm -f "$file"; }
outcome() { sort "$file" | md5sum; }
contender 'tranche export' tranche export source "$file"
contender 'psql \copy to' psql "\\copy source TO '$file' (FORMAT csv, HEADER)"
