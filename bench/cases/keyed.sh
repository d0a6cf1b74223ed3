# CSV into a table with a primary key.
KEYED=yes
source "$ROOT/bench/cases/plain.sh"
