# The same upsert when every row is there and has changed.
source "$ROOT/bench/cases/upsert.sh"
reset() { reset_to_changed 1; }
