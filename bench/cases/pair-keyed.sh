# CSV into a table with a primary key, against psql alone.
KEYED=yes
source "$ROOT/bench/cases/pair.sh"
